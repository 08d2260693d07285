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

// The empty passphrases keep any library from prompting.
int log_in(ssh_session session, const SshAccess& access, double timeout_s, const Tick& tick) {
  ssh_key key = nullptr;
  if (access.identity_file)
    ssh_pki_import_privkey_file(access.identity_file->c_str(), "", nullptr, nullptr, &key);
  const std::unique_ptr<ssh_key_struct, decltype(&ssh_key_free)> owner(key, ssh_key_free);
  return repeat_while(SSH_AUTH_AGAIN, session, timeout_s, tick, [&] {
    return key != nullptr
               ? ssh_userauth_publickey(session, nullptr, key)
               : ssh_userauth_publickey_auto(session, nullptr, "");  // ssh-agent, then files
  });
}

}  // namespace

int repeat_while(int again, ssh_session session, double timeout_s, const Tick& tick,
                 const std::function<int()>& step) {
  const auto deadline = after_seconds(timeout_s);
  ssh_set_blocking(session, 0);
  int result = step();
  for (; result == again && Clock::now() < deadline; result = step()) {
    tick();
    await_events(ssh_get_fd(session), POLLIN, after_seconds(0.01));
  }
  ssh_set_blocking(session, 1);
  return result;
}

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
  const int connected =
      repeat_while(SSH_AGAIN, session, timeout_s, tick, [&] { return ssh_connect(session); });
  if (connected == SSH_AGAIN) {
    const bool is_indirect = !ssh_option(session, SSH_OPTIONS_PROXYCOMMAND).empty();
    throw Refused(fmt::format("no answer from {}{} within {}; is it on, and is that its address?",
                              server, is_indirect ? ", or from its jump host," : "",
                              duration_text(timeout_s)));
  }
  if (connected != SSH_OK) {
    Tail said;
    std::ifstream log(jump_log_path);
    for (std::string line; std::getline(log, line);) said.add(line + " ");
    const std::string jump = said.take();
    throw LinkLost(
        jump.empty()
            ? fmt::format("cannot reach {}: {}; is sshd running there?", server,
                          ssh_get_error(session))
            : fmt::format(
                  "cannot reach {} through its jump host: {}; `ssh` to the jump host must work "
                  "with no prompt, so connect to it once by hand to check and add its key",
                  server, jump));
  }
  verify_host_key(session);
  const int result = log_in(session, access, timeout_s, tick);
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
