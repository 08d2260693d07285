#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/raw.h"

namespace labbench::agent {

// The executable file that `name` means in `folder`, by way of PATH if it has no slash.
std::optional<std::filesystem::path> find_program(const std::string& name,
                                                  const std::filesystem::path& folder);

struct ProgramEnd {
  std::int64_t start_ns = 0;  // on the steady clock
  std::int64_t wall_ns = 0;
  int exit_status = 0;
  int signal = 0;
  int start_error = 0;  // errno, if it never ran
  Invocation invocation;
  std::string complaints;  // the last_words of its standard error

  void members(auto&& visit) {
    visit("start_ns", start_ns);
    visit("wall_ns", wall_ns);
    visit("exit_status", exit_status);
    visit("signal", signal);
    visit("start_error", start_error);
    visit("invocation", invocation);
    visit("complaints", complaints);
  }
};

// As much of the end as suits a message, without secrets.
std::string last_words(std::string complaints);

// For Onlookers::meanwhile. Both leave the program to be waited for.
bool ends_within(pid_t pid, double seconds);
void kill_program(pid_t pid);

// Neither may throw.
struct Onlookers {
  std::function<void(std::string_view)> on_complaint;  // on another thread, with each piece
  std::function<void(pid_t)> meanwhile;                // must leave the program to be waited for
};

// Runs a program to its end. For a worker only: a child's peak memory starts from its parent's
// size, and if the agent dies meanwhile, the caller's whole process group is killed.
ProgramEnd run_program(const std::filesystem::path& file, std::vector<std::string> argv,
                       const Onlookers& onlookers = {});

}  // namespace labbench::agent
