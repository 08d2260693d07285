#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace labbench::agent {

// The unit of CPU time in /proc.
inline constexpr std::int64_t kTickNs = 10'000'000;

// Makes broken pipes and size limits errors to handle.
void set_up_signals();

// Workers end with it.
[[noreturn]] void end_at_once();

// Replaces $NAME and ${NAME}, and ~ at the start of the text or of a part between colons. A part
// that expands to nothing goes with its colon: in a search path it would mean the current folder.
std::string expand_variables(std::string_view text);
// The same for a folder, which must not silently become another: it throws if a variable is empty.
std::string expand_folder(std::string_view text);

// Overwrites the values of variables whose names, like HF_TOKEN, say that they are secret.
void hide_secrets(std::string& text);

void set_variable(const std::string& name, const std::string& value);

// All but the calling one.
std::set<pid_t> other_threads();
// 0 if the clock's thread has ended.
std::int64_t cpu_time_ns(clockid_t clock);
// Of this process, and of the descendants that have been waited for.
std::int64_t family_cpu_time_ns();

bool is_statically_linked();
std::optional<std::uint64_t> address_space_limit_bytes();
std::uint64_t page_bytes();

struct SystemName {
  std::string hostname;
  std::string kernel;
};
SystemName system_name();

}  // namespace labbench::agent
