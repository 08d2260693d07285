#include "analysis/stopping_rule.h"

#include <algorithm>
#include <cmath>

#include "analysis/statistics.h"

namespace labbench {
namespace {

// A round costs about this much however short its calls are. Counting it keeps a heat of tiny
// calls from needing thousands of rounds to use up its max_time.
constexpr double kLeastRoundS = 0.04;

}  // namespace

std::vector<std::optional<double>> precision_reached(std::span<const Contestant> heat) {
  std::vector<std::vector<double>> times;
  for (const Contestant& run : heat) {
    times.push_back(run.measurement.failure ? std::vector<double>()
                                            : call_times_s(run.measurement.rounds));
  }
  std::vector<std::optional<double>> reached(heat.size());
  for (std::size_t run = 0; run < heat.size(); ++run) {
    for (const std::size_t baseline : heat[run].baselines) {
      if (times[run].empty() || times[baseline].empty()) continue;
      const auto spread = paired_ratio(times[baseline], times[run]).spread;
      reached[run] = std::max(reached[run], spread);
      reached[baseline] = std::max(reached[baseline], spread);
    }
  }
  for (std::size_t run = 0; run < heat.size(); ++run) {
    if (!reached[run] && !times[run].empty()) reached[run] = geometric_mean(times[run]).spread;
  }
  return reached;
}

StoppingRule::StoppingRule(const Fields& parameters) {
  if (parameters.has("rounds")) {
    rounds_ = static_cast<std::size_t>(parameters.integer("rounds"));
  } else {
    precision_ = parameters.number("precision");
    max_time_s_ = parameters.number("max_time");
  }
}

std::size_t StoppingRule::most_rounds(double timed_s_a_round) const {
  const double rounds = std::ceil(max_time_s_ / std::max(timed_s_a_round, kLeastRoundS));
  return rounds_.value_or(std::max(kLeastRounds, static_cast<std::size_t>(rounds)));
}

std::optional<StopCause> StoppingRule::verdict(std::span<const Contestant> heat) const {
  std::size_t rounds = 0;
  double most_timed_s = 0;
  for (const Contestant& run : heat) {
    if (run.measurement.failure) continue;
    rounds = run.measurement.rounds.size();
    double total_s = 0;
    for (const Round& round : run.measurement.rounds) total_s += timed_s(round);
    most_timed_s = std::max(most_timed_s, total_s);
  }
  if (rounds == 0) return StopCause::failure;
  if (rounds < rounds_.value_or(kLeastRounds)) return std::nullopt;
  if (rounds_) return StopCause::rounds;
  if (std::ranges::max(precision_reached(heat)) <= precision_) return StopCause::precision;
  if (most_timed_s >= max_time_s_) return StopCause::max_time;
  if (rounds >= most_rounds(0)) return StopCause::round_limit;
  return std::nullopt;
}

}  // namespace labbench
