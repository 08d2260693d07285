#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace labbench::agent {

// A child in a process group of its own, which dies with the agent even when it is stopped, and
// which the kernel picks first when memory runs out. Start it from the agent's main thread.
class ChildProcess {
 public:
  static constexpr int kFirstInherited = 3;

  struct End {
    int exit_status = 0;
    int signal = 0;  // 0 if it exited
  };

  // The child finds `descriptors` from kFirstInherited on. Its output goes to standard error.
  ChildProcess(const std::vector<std::string>& command, const std::vector<int>& descriptors);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }

  // Returns when all its threads have stopped, or it has ended.
  void stop();
  void resume();
  // How it ended, if it does within a moment. Otherwise it is killed.
  std::optional<End> await_end();

 private:
  bool wait(int options);
  void kill();

  pid_t pid_;
  std::optional<End> end_;
};

}  // namespace labbench::agent
