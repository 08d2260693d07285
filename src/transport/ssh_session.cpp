#include "src/transport/ssh_session.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <mutex>
#include <semaphore>

#include "agent/protocol/descriptor.h"
#include "agent/protocol/units.h"
#include "src/transport/tail.h"

namespace labbench {
namespace {

// By default an sshd drops connections at random once ten are not yet logged in.
class Handshake {
 public:
  Handshake(const std::string& server, const Tick& tick) : places_(places_at(server)) {
    while (!places_.try_acquire_for(std::chrono::milliseconds(100))) tick();
  }
  ~Handshake() { places_.release(); }
  Handshake(const Handshake&) = delete;
  Handshake& operator=(const Handshake&) = delete;

 private:
  static std::counting_semaphore<>& places_at(const std::string& server) {
    static std::mutex mutex;
    static std::map<std::string, std::counting_semaphore<>> servers;
    const std::lock_guard lock(mutex);
    return servers.try_emplace(server, 6).first->second;
  }

  std::counting_semaphore<>& places_;
};

// Without blocking, so that Ctrl-C is not kept waiting.
int connect_within(ssh_session session, double timeout_s, const Tick& tick) {
  const auto deadline = after_seconds(timeout_s);
  ssh_set_blocking(session, 0);
  int result = ssh_connect(session);
  for (; result == SSH_AGAIN && Clock::now() < deadline; result = ssh_connect(session)) {
    tick();
    await_events(ssh_get_fd(session), POLLIN, after_seconds(0.01));
  }
  ssh_set_blocking(session, 1);
  return result;
}

// The empty passphrases keep any library from prompting.
int log_in(ssh_session session, const SshAccess& access) {
  ssh_key key = nullptr;
  if (access.identity_file && ssh_pki_import_privkey_file(access.identity_file->c_str(), "",
                                                          nullptr, nullptr, &key) == SSH_OK) {
    const int result = ssh_userauth_publickey(session, nullptr, key);
    ssh_key_free(key);
    return result;
  }
  return ssh_userauth_publickey_auto(session, nullptr, "");  // ssh-agent, then key files
}

}  // namespace

void EndSession::operator()(ssh_session session) const {
  ssh_set_blocking(session, 0);  // the link may be dead
  ssh_disconnect(session);
  ssh_free(session);
}

SshSession open_ssh_session(const SshAccess& access, double timeout_s, const Tick& tick) {
  if (access.identity_file && !std::ifstream(*access.identity_file)) {
    throw Refused("cannot read the identity_file " + *access.identity_file);
  }
  SshSession owner(ssh_new());
  ssh_session session = owner.get();
  const Descriptor jump_log(memfd_create("jump", MFD_CLOEXEC));
  const std::string jump_log_path = fmt::format("/proc/{}/fd/{}", getpid(), jump_log.get());
  configure_ssh(session, access, jump_log_path);
  const long whole_timeout_s = std::lround(std::ceil(timeout_s));
  ssh_options_set(session, SSH_OPTIONS_TIMEOUT, &whole_timeout_s);

  const std::string server =
      fmt::format("{} port {}", ssh_option(session, SSH_OPTIONS_HOST), ssh_port(session));
  const Handshake handshake(server, tick);
  const int connected = connect_within(session, timeout_s, tick);
  if (connected == SSH_AGAIN) {
    throw Refused(fmt::format("no answer from {} within {}; is it on, and is that its address?",
                              server, duration_text(timeout_s)));
  }
  if (connected != SSH_OK) {
    Tail said;
    std::ifstream log(jump_log_path);
    for (std::string line; std::getline(log, line);) said.add(line + " ");
    const std::string jump = said.take();
    throw LinkLost(jump.empty()
                       ? fmt::format("cannot reach {}: {}; is sshd running there?", server,
                                     ssh_get_error(session))
                       : fmt::format("cannot reach {} through its jump host: {}", server, jump));
  }
  verify_host_key(session);
  const int result = log_in(session, access);
  if (result == SSH_AUTH_SUCCESS) return owner;
  if (result == SSH_AUTH_ERROR || result == SSH_AUTH_AGAIN) {
    throw LinkLost(fmt::format("cannot log in to {}: {}", server, ssh_get_error(session)));
  }
  throw Refused(fmt::format(
      "{} accepts none of the keys for user {}; install one with ssh-copy-id, or load one "
      "that has a passphrase with ssh-add",
      server, ssh_option(session, SSH_OPTIONS_USER)));
}

}  // namespace labbench
