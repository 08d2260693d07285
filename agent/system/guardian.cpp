#include "agent/system/guardian.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "agent/protocol/failure.h"

namespace labbench::agent {

Guardian::Guardian(const std::vector<std::string>& command, int held)
    : lifeline_(make_socket_pair()), process_(command, {lifeline_.second.get(), held}) {
  lifeline_.second = Descriptor();
  char ready = 0;
  if (read(lifeline_.first.get(), &ready, 1) != 1)
    throw RunFailure(Reason::error, "cannot start the process that restores the settings");
}

void Guardian::await_end_of_parent() {
  prctl(PR_SET_PDEATHSIG, 0);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGPIPE}) std::signal(signal, SIG_IGN);
  write_all(ChildProcess::kFirstInherited, "!");
  for (char unused = 0; read(ChildProcess::kFirstInherited, &unused, 1) > 0;) {
  }
}

}  // namespace labbench::agent
