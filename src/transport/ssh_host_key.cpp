#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "src/transport/remote_shell.h"
#include "src/transport/ssh_session.h"

namespace labbench {
namespace {

struct ServerKey {
  std::string base64;
  std::string fingerprint;
};

ServerKey key_of(ssh_session session) {
  ssh_key key = nullptr;
  char* base64 = nullptr;
  unsigned char* hash = nullptr;
  std::size_t length = 0;
  const bool good =
      ssh_get_server_publickey(session, &key) == SSH_OK &&
      ssh_pki_export_pubkey_base64(key, &base64) == SSH_OK &&
      ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &length) == SSH_OK;
  ServerKey result{take_ssh_string(base64), good ? take_ssh_string(ssh_get_fingerprint_hash(
                                                       SSH_PUBLICKEY_HASH_SHA256, hash, length))
                                                 : ""};
  ssh_clean_pubkey_hash(&hash);
  ssh_key_free(key);
  if (!good) throw LinkLost("the host sent no key");
  return result;
}

// libssh skips these lines. A revoked key is refused whichever hosts its line names.
bool is_revoked_in(const std::string& file, const ServerKey& key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    std::string marker;
    std::string hosts;
    std::string type;
    std::string base64;
    std::istringstream(line) >> marker >> hosts >> type >> base64;
    if (marker == "@revoked" && base64 == key.base64) return true;
  }
  return false;
}

}  // namespace

void verify_host_key(ssh_session session) {
  const ServerKey key = key_of(session);
  const std::string host = ssh_option(session, SSH_OPTIONS_HOST);
  const unsigned port = ssh_port(session);
  const std::string entry = port == 22 ? host : fmt::format("[{}]:{}", host, port);
  const std::string known_hosts = ssh_option(session, SSH_OPTIONS_KNOWNHOSTS);
  for (const std::string& file :
       {known_hosts, ssh_option(session, SSH_OPTIONS_GLOBAL_KNOWNHOSTS)}) {
    if (!is_revoked_in(file, key)) continue;
    throw Refused(fmt::format(
        "the host key of {} ({}) is revoked in {}; give the host a new key, and add that one",
        entry, key.fingerprint, file));
  }
  const std::string add =
      fmt::format("ssh-keyscan -p {} {} >> {}", port, shell_word(host), shell_word(known_hosts));
  switch (ssh_session_is_known_server(session)) {
    case SSH_KNOWN_HOSTS_OK: return;
    case SSH_KNOWN_HOSTS_CHANGED:
    case SSH_KNOWN_HOSTS_OTHER:
      throw Refused(fmt::format(
          "the host key of {} has changed to {}, so this may be another machine; if the change is "
          "expected, run `ssh-keygen -R {} -f {}` and `{}`",
          entry, key.fingerprint, shell_word(entry), shell_word(known_hosts), add));
    case SSH_KNOWN_HOSTS_ERROR:
      throw Refused(
          fmt::format("cannot check the host key in {}: {}", known_hosts, ssh_get_error(session)));
    default:
      throw Refused(fmt::format("the host key of {} is unknown; if {} is its fingerprint, run `{}`",
                                entry, key.fingerprint, add));
  }
}

}  // namespace labbench
