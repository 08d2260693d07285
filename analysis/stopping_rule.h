#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "analysis/record.h"

namespace labbench {

// A run in a heat that is being measured.
struct Contestant {
  Measurement measurement;
  std::vector<std::size_t> baselines;  // positions in the heat
};

// For each contestant, the widest relative 95% interval that matters for it: that of each ratio
// that it is part of, or of its own time if it is in none. Empty after one round, or a failure.
std::vector<std::optional<double>> precision_reached(std::span<const Contestant> heat);

// Decides after each round whether a heat is done, from `rounds`, or `precision` and `max_time`.
class StoppingRule {
 public:
  static constexpr std::size_t kLeastRounds = 5;

  explicit StoppingRule(const Fields& parameters);

  [[nodiscard]] std::optional<StopCause> verdict(std::span<const Contestant> heat) const;

  // The timed time that one run should get in a round, at most.
  [[nodiscard]] double round_s() const { return max_time_s_ / kLeastRounds; }
  // How many rounds it takes if the intervals never tighten.
  [[nodiscard]] std::size_t most_rounds(double timed_s_a_round) const;

 private:
  std::optional<std::size_t> rounds_;
  double precision_ = 0;
  double max_time_s_ = 1;
};

}  // namespace labbench
