#pragma once

#include <libssh/libssh.h>

#include <memory>
#include <string>

#include "src/transport/transport.h"

namespace labbench {

struct EndSession {
  void operator()(ssh_session session) const;
};
using SshSession = std::unique_ptr<ssh_session_struct, EndSession>;

// Connected, with the host's key verified, and authenticated. Throws LinkLost or Refused.
SshSession open_ssh_session(const SshAccess& access, double timeout_s, const Tick& tick);

// Does a step of libssh without blocking, so that Ctrl-C is not kept waiting. Returns its result,
// which is still `again` if the time ran out.
int repeat_while(int again, ssh_session session, double timeout_s, const Tick& tick,
                 const std::function<int()>& step);

// Copies a string that libssh made, or null, and frees it.
std::string take_ssh_string(char* text);

// Empty if it is not set.
std::string ssh_option(ssh_session session, ssh_options_e option);
unsigned ssh_port(ssh_session session);

// Applies the SSH configuration and then `access`. A jump's errors go to the file `jump_log`.
void configure_ssh(ssh_session session, const SshAccess& access, const std::string& jump_log);

// Throws Refused unless the key is a known one, and not revoked.
void verify_host_key(ssh_session session);

}  // namespace labbench
