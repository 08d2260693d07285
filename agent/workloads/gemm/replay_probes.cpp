#include "agent/workloads/gemm/replay_probes.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "agent/protocol/units.h"

namespace labbench::agent::gemm {
namespace {

// One that knows an input by all of its bytes is right, but far too quick the second time.
void probe_with_repeats(Caller& caller) {
  constexpr std::size_t kPairs = 16;
  kernels::Random random(new_secret(), 0);
  std::int64_t quickest_new_ns = std::numeric_limits<std::int64_t>::max();
  std::vector<std::int64_t> repeats_ns;
  const auto is_plausible = [&](std::int64_t repeat_ns) {
    return quickest_new_ns < 3 * repeat_ns + 2000;
  };
  while (repeats_ns.size() < kPairs) {
    // A busy machine's scheduler can fall into step with a strict alternation.
    for (auto left = 1 + (repeats_ns.size() < 2 ? 0 : random.below(2)); left > 0; --left)
      quickest_new_ns = std::min(quickest_new_ns, caller.call_on_new_inputs({.calls = 1}).timed_ns);
    repeats_ns.push_back(caller.call_again().timed_ns);
    std::ranges::sort(repeats_ns);
    if (repeats_ns.size() > 1 && is_plausible(repeats_ns.front())) return;
  }
  // There, one repeat can also be quick by luck.
  const std::int64_t median_ns = repeats_ns[kPairs / 2];
  if (is_plausible(median_ns)) return;
  throw RunFailure(
      Reason::wrong_result,
      "it answers an input that it has seen " +
          number_text(static_cast<double>(quickest_new_ns) / static_cast<double>(median_ns + 1)) +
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
