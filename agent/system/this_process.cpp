#include "agent/system/this_process.h"

#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <utility>

#include "agent/protocol/descriptor.h"

namespace labbench::agent {
namespace {

std::string variable(std::string_view name, bool required) {
  const char* value = std::getenv(std::string(name).c_str());
  if (required && (value == nullptr || *value == 0)) {
    throw std::runtime_error("the variable " + std::string(name) + " in `workdir` is not set");
  }
  return value == nullptr ? "" : value;
}

std::string expand_part(std::string_view part, bool required) {
  constexpr std::string_view kNameLetters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  std::string expanded;
  if (part == "~" || part.starts_with("~/")) {
    expanded = variable("HOME", required);
    part.remove_prefix(1);
  }
  while (!part.empty()) {
    const bool braced = part.starts_with("${");
    const std::size_t begin = braced ? 2 : 1;
    const std::size_t end = std::min(part.find_first_not_of(kNameLetters, begin), part.size());
    if (part[0] == '$' && end > begin && (!braced || part.substr(end).starts_with('}'))) {
      expanded += variable(part.substr(begin, end - begin), required);
      part.remove_prefix(braced ? end + 1 : end);
    } else {
      expanded += part[0];
      part.remove_prefix(1);
    }
  }
  return expanded;
}

}  // namespace

void set_up_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // if it came ignored, there would be no waiting for workers
}

void end_at_once() { _exit(0); }

std::string expand_variables(std::string_view text) {
  std::string result;
  bool first = true;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(':', start), text.size());
    const std::string part = expand_part(text.substr(start, end - start), false);
    if (!part.empty() || end == start) {
      if (!std::exchange(first, false)) result += ':';
      result += part;
    }
    start = end + 1;
  }
  return result;
}

std::string expand_folder(std::string_view text) { return expand_part(text, true); }

void hide_secrets(std::string& text) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view both = *entry;
    const std::string_view name = both.substr(0, both.find('='));
    const std::string_view value = both.substr(both.find('=') + 1);
    const auto is_in_name = [&](std::string_view word) {
      return name.find(word) != std::string_view::npos;
    };
    // MAX_TOKENS=131072 is no secret, and hiding it would damage the numbers in an output.
    if (value.size() < 6 || value.find_first_not_of("0123456789.e+-") == std::string_view::npos ||
        std::ranges::none_of(std::array{"TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL"},
                             is_in_name)) {
      continue;
    }
    for (auto at = text.find(value); at != std::string::npos; at = text.find(value, at + 1)) {
      text.replace(at, value.size(), "***");
    }
  }
}

void set_variable(const std::string& name, const std::string& value) {
  if (setenv(name.c_str(), value.c_str(), 1) != 0) throw_errno("cannot set the variable " + name);
}

std::set<pid_t> other_threads() {
  std::set<pid_t> others;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    others.insert(std::stoi(task.path().filename()));
  }
  others.erase(static_cast<pid_t>(syscall(SYS_gettid)));
  return others;
}

std::int64_t cpu_time_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

std::int64_t family_cpu_time_ns() {
  tms ticks{};
  times(&ticks);
  return cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID) +
         (std::int64_t{ticks.tms_cutime} + ticks.tms_cstime) * kTickNs;
}

bool is_statically_linked() { return getauxval(AT_BASE) == 0; }

std::optional<std::uint64_t> address_space_limit_bytes() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return {};
  return limit.rlim_cur;
}

std::uint64_t page_bytes() { return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }

SystemName system_name() {
  utsname name{};
  uname(&name);
  return {name.nodename, std::string(name.sysname) + " " + name.release + " " + name.machine};
}

}  // namespace labbench::agent
