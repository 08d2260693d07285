#pragma once

#include <cstddef>
#include <string>

#include "agent/protocol/failure.h"
#include "agent/workloads/gemm/exchange.h"

namespace labbench::agent::gemm {

// Fails a kernel that works on more threads than it was given. A calling thread that only hands
// out the work and sleeps does not count.
class ThreadRule {
 public:
  explicit ThreadRule(std::size_t given) : given_(static_cast<int>(given)) {}

  // Times are noisy, so it takes more than one batch to fail.
  void judge(const Call& order, const Called& called) {
    const int used = threads_used(order, called);
    ++batches_;
    if (used <= given_ || ++breaches_ < 2 || 2 * breaches_ < batches_) return;
    throw RunFailure(Reason::error, "it worked on " + std::to_string(used) +
                                        " threads, and was given " + std::to_string(given_) +
                                        "; the calling thread counts");
  }

 private:
  static int threads_used(const Call& order, const Called& called) {
    constexpr std::int64_t kStartAndJoinNs = 100'000;
    const ThreadUse& use = called.threads.value();
    if (use.helpers == 0) return 1;
    const std::int64_t callers_work_ns =
        use.caller_cpu_ns - (called.wall_ns - called.timed_ns) -
        kStartAndJoinNs * use.passing * static_cast<std::int64_t>(order.calls);
    return use.helpers + (2 * callers_work_ns > use.helper_cpu_ns / use.helpers ? 1 : 0);
  }

  int given_;
  int batches_ = 0;
  int breaches_ = 0;
};

}  // namespace labbench::agent::gemm
