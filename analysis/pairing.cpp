#include "analysis/pairing.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "agent/protocol/gemm_spec.h"

namespace labbench {

std::optional<Pair> shared_heat(const RunRecord& run, const RunRecord& baseline) {
  if (run.status != Status::ok || baseline.status != Status::ok) return std::nullopt;
  for (const Measurement& ours : run.measurements) {
    for (const Measurement& theirs : baseline.measurements) {
      if (ours.heat == theirs.heat && !ours.failure && !theirs.failure) return Pair{&ours, &theirs};
    }
  }
  return std::nullopt;
}

std::optional<Failure> failed_meeting(const RunRecord& run, const RunRecord& baseline) {
  if (run.status != Status::ok || baseline.status != Status::ok || shared_heat(run, baseline))
    return std::nullopt;
  for (const Measurement& ours : run.measurements) {
    for (const Measurement& theirs : baseline.measurements) {
      if (ours.heat == theirs.heat) return ours.failure ? ours.failure : theirs.failure;
    }
  }
  return std::nullopt;
}

std::string why_no_shared_heat(const RunRecord& run, const RunRecord& baseline) {
  const auto failure = failed_meeting(run, baseline);
  return failure ? "one of the two failed when they took turns: " + failure->detail
                 : "it never took turns with its baseline, so the two cannot be paired";
}

Estimate speedup(const Pair& pair) {
  return paired_ratio(call_times_s(pair.baseline->rounds), call_times_s(pair.run->rounds));
}

std::size_t fastest_vendor(const RunRecord& run, std::span<const RunRecord* const> vendors) {
  const auto rank = [&](const RunRecord* vendor) {
    const auto pair = shared_heat(run, *vendor);
    return std::tuple(is_on_gpu(vendor->spec) != is_on_gpu(run.spec), !pair,
                      pair ? speedup(*pair).value : 0);
  };
  return static_cast<std::size_t>(std::ranges::min_element(vendors, {}, rank) - vendors.begin());
}

std::optional<std::string> absent_vendors(const RunRecord& run,
                                          std::span<const RunRecord* const> vendors) {
  std::string names;
  for (const RunRecord* vendor : vendors) {
    if (is_on_gpu(vendor->spec) != is_on_gpu(run.spec) || shared_heat(run, *vendor)) continue;
    names += (names.empty() ? "" : ", ") + vendor->spec.parameters.text("kernel");
  }
  return names.empty() ? std::nullopt
                       : std::optional("it has no pairing with " + names + ", which may be faster");
}

std::optional<std::int64_t> break_even_calls(const Pair& pair) {
  const Estimate ratio = speedup(pair);
  if (!ratio.spread || ratio.low() <= 1) return std::nullopt;
  const double saved_s = mean_call_time_s(pair.run->rounds).value * (ratio.value - 1);
  const double extra_s = preparation_s(pair.run->rounds).value_or(0) -
                         preparation_s(pair.baseline->rounds).value_or(0);
  return std::llround(std::ceil(std::max(extra_s, 0.0) / saved_s));
}

}  // namespace labbench
