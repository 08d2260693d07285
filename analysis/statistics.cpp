#include "analysis/statistics.h"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace labbench {
namespace {

// A coarse clock can read the same twice, and zero has no logarithm.
double seconds(std::int64_t ns) { return static_cast<double>(std::max<std::int64_t>(ns, 1)) / 1e9; }

}  // namespace

Mean arithmetic_mean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  Mean mean{std::accumulate(values.begin(), values.end(), 0.0) / count};
  if (values.size() < 2) return mean;
  double squares = 0;
  for (const double value : values) squares += std::pow(value - mean.value, 2);
  const double t = quantile(boost::math::students_t(count - 1), 0.975);
  mean.half_width = t * std::sqrt(squares / (count - 1) / count);
  return mean;
}

Estimate geometric_mean(std::span<const double> values) {
  std::vector<double> logarithms(values.size());
  std::ranges::transform(values, logarithms.begin(), [](double value) { return std::log(value); });
  const Mean mean = arithmetic_mean(logarithms);
  return {std::exp(mean.value),
          mean.half_width ? std::optional(std::expm1(*mean.half_width)) : std::nullopt};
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
