#include "agent/workloads/gemm/replay_probes.h"

#include <algorithm>
#include <limits>

#include "agent/protocol/units.h"

namespace labbench::agent::gemm {
namespace {

// One that knows an input by all of its bytes is right, but far too quick the second time.
void probe_with_repeats(Caller& caller) {
  constexpr int kPairs = 12;
  std::int64_t quickest_new_ns = std::numeric_limits<std::int64_t>::max();
  std::int64_t quickest_repeat_ns = quickest_new_ns;
  for (int pair = 1; pair <= kPairs; ++pair) {
    quickest_new_ns = std::min(quickest_new_ns, caller.call_on_new_inputs({.calls = 1}).timed_ns);
    quickest_repeat_ns = std::min(quickest_repeat_ns, caller.call_again().timed_ns);
    if (pair > 1 && quickest_new_ns < 3 * quickest_repeat_ns + 2000) return;
  }
  throw RunFailure(Reason::wrong_result,
                   "it answers an input that it has seen " +
                       number_text(static_cast<double>(quickest_new_ns) /
                                   static_cast<double>(quickest_repeat_ns + 1)) +
                       " times as fast as a new one, so it replays earlier answers");
}

// One that knows an input by some of its bytes takes a near copy for it.
void probe_with_near_copies(Caller& caller) {
  kernels::Random random(new_secret(), 0);
  const std::span<float> x = caller.x(0);
  for (int probe = 0; probe < 3; ++probe) {
    float& value = x[static_cast<std::size_t>(random.below(x.size()))];
    value += value < 0 ? 1 : -1;
    try {
      caller.call_again();
    } catch (const RunFailure& failure) {
      throw RunFailure(failure.reason,
                       failure.what() + std::string(", for an X that differs from the last in one "
                                                    "value; does it replay earlier answers?"));
    }
  }
}

}  // namespace

void probe_for_replay(Caller& caller) {
  probe_with_repeats(caller);
  probe_with_near_copies(caller);
}

}  // namespace labbench::agent::gemm
