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

double t_for_95_percent(double degrees_of_freedom) {
  return quantile(boost::math::students_t(degrees_of_freedom), 0.975);
}

double t_tails(double degrees_of_freedom, double t) {
  return 2 * cdf(boost::math::students_t(degrees_of_freedom), -std::abs(t));
}

Mean arithmetic_mean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  Mean mean{std::accumulate(values.begin(), values.end(), 0.0) / count};
  if (values.size() < 2) return mean;
  double squares = 0;
  for (const double value : values) squares += std::pow(value - mean.value, 2);
  mean.standard_error = std::sqrt(squares / (count - 1) / count);
  mean.half_width = t_for_95_percent(count - 1) * *mean.standard_error;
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

std::int64_t calls_in(const Round& round) {
  std::int64_t calls = 0;
  for (const Turn& turn : round.turns) calls += turn.calls;
  return calls;
}

double call_time_s(const Turn& turn) {
  return static_cast<double>(turn.timed_ns) / 1e9 / static_cast<double>(turn.calls);
}

double call_time_s(const Round& round) {
  return timed_s(round) / static_cast<double>(calls_in(round));
}

std::vector<double> call_times_s(std::span<const Round> rounds) {
  std::vector<double> times;
  for (const Round& round : rounds) times.push_back(call_time_s(round));
  return times;
}

Estimate mean_call_time_s(std::span<const Round> rounds) {
  return geometric_mean(call_times_s(rounds));
}

std::optional<Estimate> mean_time_s(std::span<const Round> rounds,
                                    std::optional<std::int64_t> Round::*step) {
  std::vector<double> times;
  for (const Round& round : rounds) {
    if (round.*step) times.push_back(seconds(*(round.*step)));
  }
  if (times.empty()) return {};
  return geometric_mean(times);
}

std::optional<double> preparation_s(std::span<const Round> rounds) {
  const auto mean = mean_time_s(rounds, &Round::prepare_ns);
  return mean ? std::optional(mean->value) : std::nullopt;
}

}  // namespace labbench
