#include "agent/system/thread_census.h"

#include "agent/system/this_process.h"

namespace labbench::agent {
namespace {

std::map<pid_t, std::int64_t> other_threads_cpu_ns() {
  std::map<pid_t, std::int64_t> times;
  for (const pid_t thread : other_threads()) {
    // As pthread_getcpuclockid makes it.
    times[thread] = cpu_time_ns(static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6));
  }
  return times;
}

}  // namespace

ThreadCounters& thread_counters() {
  static ThreadCounters counters;
  return counters;
}

ThreadCensus::ThreadCensus()
    : other_cpu_ns_(other_threads_cpu_ns()),
      alive_(thread_counters().alive),
      process_cpu_ns_(cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID)),
      caller_cpu_ns_(cpu_time_ns(CLOCK_THREAD_CPUTIME_ID)) {
  thread_counters().most_alive = alive_;
}

ThreadUse ThreadCensus::count() const {
  const std::int64_t caller_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID) - caller_cpu_ns_;
  const std::int64_t all_ns = cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID) - process_cpu_ns_;
  const int passing = thread_counters().most_alive - alive_;
  ThreadUse use{passing, passing, all_ns - caller_ns, caller_ns};
  for (const auto& [thread, cpu_ns] : other_threads_cpu_ns()) {
    const auto before = other_cpu_ns_.find(thread);
    // A library's housekeeping thread does not count.
    if (before != other_cpu_ns_.end() && cpu_ns - before->second > all_ns / 100) ++use.helpers;
  }
  return use;
}

}  // namespace labbench::agent
