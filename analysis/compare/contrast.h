#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/statistics.h"

namespace labbench {

// The logarithm of a ratio, and what is known of its noise.
struct Contrast {
  double log_ratio = 0;
  std::optional<double> standard_error;
  double degrees_of_freedom = 0;

  [[nodiscard]] Estimate ratio() const;
  // Two-sided, against a ratio of 1. It is 1 if the noise is not known.
  [[nodiscard]] double p_value() const;
};

// Student's, of one or more paired log ratios.
Contrast paired_contrast(std::span<const double> log_ratios);
// Welch's, of the mean of `logs` less that of `baseline_logs`. Each has two or more.
Contrast unpaired_contrast(std::span<const double> logs, std::span<const double> baseline_logs);

// Benjamini and Hochberg's: calling all those up to q keeps the expected share of false calls to q.
std::vector<double> q_values(std::span<const double> p_values);

enum class Verdict : std::uint8_t { faster, slower, same, unresolved };
constexpr std::array<std::string_view, 4> names_of(Verdict /*unused*/) {
  return {"faster", "slower", "same", "unresolved"};
}

Verdict verdict_of(const Estimate& speedup, double q_value, double margin);

}  // namespace labbench
