#include "analysis/statistics.h"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <functional>

namespace labbench {
namespace {

// A coarse clock can read the same twice, and zero has no logarithm.
double seconds(std::int64_t ns) { return static_cast<double>(std::max<std::int64_t>(ns, 1)) / 1e9; }

}  // namespace

Estimate geometric_mean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += std::log(value) / count;
  Estimate estimate{std::exp(mean)};
  if (values.size() < 2) return estimate;
  double squares = 0;
  for (const double value : values) squares += std::pow(std::log(value) - mean, 2);
  const double t = quantile(boost::math::students_t(count - 1), 0.975);
  estimate.spread = std::expm1(t * std::sqrt(squares / (count - 1) / count));
  return estimate;
}

Estimate paired_ratio(std::span<const double> numerators, std::span<const double> denominators) {
  std::vector<double> ratios(std::min(numerators.size(), denominators.size()));
  std::ranges::transform(numerators, denominators, ratios.begin(), std::divides());
  return geometric_mean(ratios);
}

double timed_s(const Round& round) {
  std::int64_t ns = 0;
  for (const Turn& turn : round.turns) ns += turn.timed_ns;
  return seconds(ns);
}

std::vector<double> call_times_s(std::span<const Round> rounds) {
  std::vector<double> times;
  for (const Round& round : rounds) {
    std::int64_t calls = 0;
    for (const Turn& turn : round.turns) calls += turn.calls;
    times.push_back(timed_s(round) / static_cast<double>(calls));
  }
  return times;
}

std::optional<double> preparation_s(std::span<const Round> rounds) {
  std::vector<double> times;
  for (const Round& round : rounds) {
    if (round.prepare_ns) times.push_back(seconds(*round.prepare_ns));
  }
  if (times.empty()) return {};
  return geometric_mean(times).value;
}

}  // namespace labbench
