#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "agent/protocol/raw.h"

// The round is the statistical unit. Times and ratios are averaged as logarithms, so an interval
// cannot reach zero, and the ratio of two estimates is the estimate of their ratio.
namespace labbench {

struct Estimate {
  double value = 0;
  // The interval is value / (1 + spread) to value * (1 + spread). One round gives none.
  std::optional<double> spread;

  [[nodiscard]] double low() const { return value / (1 + spread.value()); }
  [[nodiscard]] double high() const { return value * (1 + spread.value()); }
};

struct Mean {
  double value = 0;
  std::optional<double> half_width;
  std::optional<double> standard_error;
};

// Of Student's distribution: the two-sided 95% point, and the share of it beyond -t and t.
double t_for_95_percent(double degrees_of_freedom);
double t_tails(double degrees_of_freedom, double t);

// Of one or more values, with Student's 95% interval.
Mean arithmetic_mean(std::span<const double> values);
// That, of their logarithms.
Estimate geometric_mean(std::span<const double> values);

// Of numerators[i] / denominators[i].
Estimate paired_ratio(std::span<const double> numerators, std::span<const double> denominators);

double timed_s(const Round& round);
std::int64_t calls_in(const Round& round);
// The timed time over the calls, so that stalls count.
double call_time_s(const Turn& turn);
double call_time_s(const Round& round);
std::vector<double> call_times_s(std::span<const Round> rounds);
Estimate mean_call_time_s(std::span<const Round> rounds);
// Over the rounds that timed that step.
std::optional<Estimate> mean_time_s(std::span<const Round> rounds,
                                    std::optional<std::int64_t> Round::*step);
std::optional<double> preparation_s(std::span<const Round> rounds);

}  // namespace labbench
