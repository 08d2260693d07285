#include "agent/system/orphans.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "agent/system/files.h"

namespace labbench::agent {
namespace {

std::set<pid_t> children() {
  std::set<pid_t> found;
  siginfo_t unused{};
  if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0) return found;  // there is none
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = leading_number(entry.path().filename().string());
    if (pid && leading_number(value_of(read_text(entry.path() / "status"), "PPid")) ==
                   static_cast<std::uint64_t>(getpid())) {
      found.insert(static_cast<pid_t>(*pid));
    }
  }
  return found;
}

}  // namespace

OrphanReaper::OrphanReaper() : earlier_children_(children()) { prctl(PR_SET_CHILD_SUBREAPER, 1); }

OrphanReaper::~OrphanReaper() {
  // Killing one hands its own children to this process.
  for (bool killed = true; killed;) {
    killed = false;
    for (const pid_t child : children()) {
      if (earlier_children_.contains(child) || kill(child, SIGKILL) != 0) continue;
      waitpid(child, nullptr, 0);
      killed = true;
    }
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace labbench::agent
