#pragma once

#include <algorithm>
#include <cstddef>

#include "agent/protocol/telemetry.h"

// How much an energy figure needs. The agent sizes its turns by this, and the host holds them to
// it.
namespace labbench {

inline constexpr double kLeastMeteredS = 0.1;
inline constexpr std::size_t kLeastPowerSamples = 5;
// The error from a sensor's lag is then a tenth at worst, and far less on average.
inline constexpr double kLagsToMeter = 10;

// What is discarded at the start of a stretch: the meter's first window, or the time that a chip
// takes to settle.
inline double settling_s(const Meter& meter) { return std::max(meter.lag_s, 0.05); }

// The one that gives `energy_j`, or null. A run that cannot use a GPU has no GPU's meters.
inline const Meter* main_meter(const SensorFacts& sensors) {
  const bool on_gpu = sensors.on_gpu.value_or(false);
  const auto rank = [&](const Meter& meter) {
    if (meter.part == Part::other || (meter.part == Part::cpu && on_gpu)) return 2;
    return (meter.part == Part::gpu) == on_gpu ? 0 : 1;
  };
  const auto found = std::ranges::min_element(sensors.meters, {}, rank);
  return found == sensors.meters.end() || rank(*found) == 2 ? nullptr : &*found;
}

}  // namespace labbench
