#include "agent/system/this_process.h"

#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <string_view>

#include "agent/protocol/descriptor.h"

namespace labbench::agent {

void set_up_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // if it came ignored, there would be no waiting for workers
}

void end_at_once() { _exit(0); }

void set_variable(const std::string& name, const std::string& value) {
  if (setenv(name.c_str(), value.c_str(), 1) != 0) throw_errno("cannot set the variable " + name);
}

void unset_variable(const std::string& name) { unsetenv(name.c_str()); }

std::vector<std::string> variable_names() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view both = *entry;
    names.emplace_back(both.substr(0, both.find('=')));
  }
  return names;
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

uid_t user_id() { return geteuid(); }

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
