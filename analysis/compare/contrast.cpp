#include "analysis/compare/contrast.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace labbench {

Estimate Contrast::ratio() const {
  if (!standard_error) return {std::exp(log_ratio)};
  return {std::exp(log_ratio), std::expm1(t_for_95_percent(degrees_of_freedom) * *standard_error)};
}

double Contrast::p_value() const {
  if (!standard_error || log_ratio == 0) return 1;
  return *standard_error == 0 ? 0 : t_tails(degrees_of_freedom, log_ratio / *standard_error);
}

Contrast paired_contrast(std::span<const double> log_ratios) {
  const Mean mean = arithmetic_mean(log_ratios);
  return {mean.value, mean.standard_error, static_cast<double>(log_ratios.size()) - 1};
}

Contrast unpaired_contrast(std::span<const double> logs, std::span<const double> baseline_logs) {
  double variance = 0;
  double weights = 0;
  for (const Contrast& side : {paired_contrast(logs), paired_contrast(baseline_logs)}) {
    variance += std::pow(side.standard_error.value(), 2);
    weights += std::pow(*side.standard_error, 4) / side.degrees_of_freedom;
  }
  return {arithmetic_mean(logs).value - arithmetic_mean(baseline_logs).value, std::sqrt(variance),
          weights > 0 ? variance * variance / weights : 1};
}

std::vector<double> q_values(std::span<const double> p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t at) { return p_values[at]; });
  std::vector<double> q(p_values.size());
  double least = 1;
  for (std::size_t rank = order.size(); rank > 0; --rank) {
    const std::size_t at = order[rank - 1];
    q[at] = least = std::min(
        least, p_values[at] * static_cast<double>(order.size()) / static_cast<double>(rank));
  }
  return q;
}

Verdict verdict_of(const Estimate& speedup, double q_value, double margin) {
  constexpr double kFalseDiscoveries = 0.01;
  if (!speedup.spread) return Verdict::unresolved;
  const double edge = 1 + margin;
  if (q_value < kFalseDiscoveries && speedup.value > edge) return Verdict::faster;
  if (q_value < kFalseDiscoveries && speedup.value < 1 / edge) return Verdict::slower;
  return speedup.low() >= 1 / edge && speedup.high() <= edge ? Verdict::same : Verdict::unresolved;
}

}  // namespace labbench
