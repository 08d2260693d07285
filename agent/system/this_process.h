#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace labbench::agent {

// The unit of CPU time in /proc.
inline constexpr std::int64_t kTickNs = 10'000'000;

// Makes broken pipes and size limits errors to handle.
void set_up_signals();

// Workers end with it.
[[noreturn]] void end_at_once();

void set_variable(const std::string& name, const std::string& value);
void unset_variable(const std::string& name);
std::vector<std::string> variable_names();

// All but the calling one.
std::set<pid_t> other_threads();
// 0 if the clock's thread has ended.
std::int64_t cpu_time_ns(clockid_t clock);
// Of this process, and of the descendants that have been waited for.
std::int64_t family_cpu_time_ns();

uid_t user_id();
bool is_statically_linked();
std::optional<std::uint64_t> address_space_limit_bytes();
std::uint64_t page_bytes();

struct SystemName {
  std::string hostname;
  std::string kernel;
};
SystemName system_name();

}  // namespace labbench::agent
