#include "agent/system/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "agent/protocol/descriptor.h"
#include "agent/protocol/text.h"

namespace labbench::agent {
namespace {

// Between fork and exec in a threaded program: system calls only.
[[noreturn]] void become(char* const* argv, std::vector<int>& descriptors, pid_t parent) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  write_all(score, "1000");
  close(score);

  // Standard input and output are the agent's link to the host.
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  int next = ChildProcess::kFirstInherited;
  const int out_of_the_way = next + static_cast<int>(descriptors.size());
  for (int& descriptor : descriptors)
    descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, out_of_the_way);
  for (const int descriptor : descriptors) dup2(descriptor, next++);
  execv(argv[0], argv);
  _exit(127);
}

pid_t start(std::vector<std::string> command, std::vector<int> descriptors) {
  const std::vector<char*> argv = argv_of(command);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) throw_errno("cannot start a worker");
  if (pid == 0) become(argv.data(), descriptors, parent);
  setpgid(pid, pid);  // whichever of the two comes first
  return pid;
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command,
                           const std::vector<int>& descriptors)
    : pid_(start(command, descriptors)) {}

ChildProcess::~ChildProcess() { kill(); }

bool ChildProcess::wait(int options) {
  int status = 0;
  pid_t changed = 0;
  do {
    changed = waitpid(pid_, &status, options);
  } while (changed < 0 && errno == EINTR);
  if (changed > 0 && WIFEXITED(status)) end_ = End{.exit_status = WEXITSTATUS(status)};
  if (changed > 0 && WIFSIGNALED(status)) end_ = End{.signal = WTERMSIG(status)};
  return end_.has_value();
}

void ChildProcess::stop() {
  if (!end_ && ::kill(-pid_, SIGSTOP) == 0) wait(WUNTRACED);
}

void ChildProcess::resume() {
  if (!end_) ::kill(-pid_, SIGCONT);
}

void ChildProcess::kill() {
  if (end_) return;
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);  // in case it left its group
  wait(0);
}

std::optional<ChildProcess::End> ChildProcess::await_end() {
  for (int tries = 0; tries < 2000; ++tries) {
    if (end_ || wait(WNOHANG)) return end_;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  kill();
  return std::nullopt;
}

}  // namespace labbench::agent
