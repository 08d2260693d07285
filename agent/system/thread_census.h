#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <map>

namespace labbench::agent {

// Kept by the pthread_create of counted_threads.cpp, in the agent that can load libraries.
struct ThreadCounters {
  std::atomic<int> alive = 0;
  std::atomic<int> most_alive = 0;
};
ThreadCounters& thread_counters();

struct ThreadUse {
  int helpers = 0;  // other threads that worked: those that stay, and the most that came and went
  int passing = 0;  // of those, the ones that came and went
  std::int64_t helper_cpu_ns = 0;
  std::int64_t caller_cpu_ns = 0;

  void members(auto&& visit) {
    visit("helpers", helpers);
    visit("passing", passing);
    visit("helper_cpu_ns", helper_cpu_ns);
    visit("caller_cpu_ns", caller_cpu_ns);
  }
};

// Which of this process's threads work, from now until `count`, which the same thread must call.
class ThreadCensus {
 public:
  ThreadCensus();
  [[nodiscard]] ThreadUse count() const;

 private:
  std::map<pid_t, std::int64_t> other_cpu_ns_;
  int alive_;
  std::int64_t process_cpu_ns_;
  std::int64_t caller_cpu_ns_;
};

}  // namespace labbench::agent
