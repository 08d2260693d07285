#pragma once

#include <algorithm>

// How a round is cut up. The agent does it, and the host estimates a campaign's length from it.
namespace labbench {

// Unless one call takes longer.
inline constexpr double kTurnS = 0.01;

// A stopped worker's CPU quota refills, so a short turn would never meet it. Under a quota a turn
// lasts this many of its periods, after one that is discarded.
inline constexpr double kQuotaPeriodsATurn = 10;

// In a lap each run has one turn. Beyond eight, another round tells more than another lap.
inline int laps_in_round(double round_s, double longest_turn_s) {
  return static_cast<int>(std::clamp(round_s / std::max(longest_turn_s, 1e-9), 1.0, 8.0));
}

}  // namespace labbench
