#pragma once

#include <algorithm>

// How a round is cut up. The agent does it, and the host estimates a campaign's length from it.
namespace labbench {

// Unless one call takes longer.
inline constexpr double kTurnS = 0.01;

// In a lap each run has one turn. Beyond eight, another round tells more than another lap.
inline int laps_in_round(double round_s, double longest_turn_s) {
  return static_cast<int>(std::clamp(round_s / std::max(longest_turn_s, 1e-9), 1.0, 8.0));
}

}  // namespace labbench
