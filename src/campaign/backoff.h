#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

namespace labbench {

// How long to wait before trying a device again, or nothing if it is to be given up.
//
// One that never connected gets three tries, and one if the cause will not go away by itself. One
// that was lost is tried with doubling waits. After five failures the circuit opens: the device is
// then only probed, every 10 s, until it has been away for `reconnect_for_s`.
struct Backoff {
  static constexpr int kFailuresToOpen = 5;
  static constexpr double kProbeS = 10;

  bool has_connected = false;
  double reconnect_for_s = 0;

  [[nodiscard]] std::optional<double> wait_s(int failures, bool refused, double away_s) const {
    const double wait = failures >= kFailuresToOpen ? kProbeS : std::ldexp(0.125, failures);
    if (!has_connected) return refused || failures >= 3 ? std::nullopt : std::optional(wait);
    if (away_s >= reconnect_for_s) return std::nullopt;
    return std::min(wait, reconnect_for_s - away_s);
  }
};

}  // namespace labbench
