#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/protocol/telemetry.h"

// From sensors' samples to quantities.
namespace labbench {

struct Reading {
  std::int64_t at_ns;
  double value;  // scaled
};

// One channel's, without the samples that it missed.
std::vector<Reading> readings_of(const SensorFacts& sensors, std::size_t channel,
                                 const Trace& trace);

// A part of the heat's time.
struct Window {
  std::int64_t from_ns;
  std::int64_t to_ns;
  // A steady load can be judged from the samples inside it. Any other needs all of it covered.
  bool is_steady;
};

// A value, or why there is none.
struct Power {
  std::optional<double> watts;
  std::string lack;
};

// The mean of a channel in joules or watts.
Power mean_power(const SensorFacts& sensors, std::size_t channel, const Trace& trace,
                 const Window& window, double lag_s);
// The sum of that over a meter's channels.
Power mean_power(const SensorFacts& sensors, const Meter& meter, const Trace& trace,
                 const Window& window);

// A meter's watts between each two samples for which all of its channels have them.
std::vector<Reading> power_readings(const SensorFacts& sensors, const Meter& meter,
                                    const Trace& trace);

}  // namespace labbench
