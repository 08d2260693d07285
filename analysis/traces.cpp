#include "analysis/traces.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "agent/protocol/metering.h"
#include "agent/protocol/units.h"

namespace labbench {
namespace {

double seconds_between(std::int64_t from_ns, std::int64_t to_ns) {
  return static_cast<double>(to_ns - from_ns) / 1e9;
}

// Between two neighbouring readings. Empty if a counter fell, and by how much cannot be known.
std::optional<double> joules_between(const SensorChannel& channel, const Reading& earlier,
                                     const Reading& later) {
  if (channel.quantity == Quantity::watts) {
    return (earlier.value + later.value) / 2 * seconds_between(earlier.at_ns, later.at_ns);
  }
  if (later.value >= earlier.value) return later.value - earlier.value;
  // One that was reset, or misread, would seem to have gone nearly all the way round.
  const double range = channel.wraps_at.value_or(0) * channel.scale;
  const double wrapped = later.value + range - earlier.value;
  if (wrapped < 0 || wrapped > range / 10) return std::nullopt;
  return wrapped;
}

}  // namespace

std::vector<Reading> readings_of(const SensorFacts& sensors, std::size_t channel,
                                 const Trace& trace) {
  std::vector<Reading> readings;
  for (const Sample& sample : trace.samples) {
    if (channel >= sample.values.size() || std::isnan(sample.values[channel])) continue;
    readings.push_back({sample.at_ns, sample.values[channel] * sensors.channels.at(channel).scale});
  }
  return readings;
}

Power mean_power(const SensorFacts& sensors, std::size_t channel, const Trace& trace,
                 const Window& window, double lag_s) {
  const SensorChannel& sensor = sensors.channels.at(channel);
  const bool is_counter = sensor.quantity == Quantity::joules;
  const std::vector<Reading> readings = readings_of(sensors, channel, trace);
  const auto is_inside = [&](const Reading& it) {
    return it.at_ns >= window.from_ns && it.at_ns <= window.to_ns;
  };
  double joules = 0;
  double covered_s = 0;
  for (std::size_t at = 1; at < readings.size(); ++at) {
    const Reading& earlier = readings[at - 1];
    const Reading& later = readings[at];
    const double shared_s = seconds_between(std::max(earlier.at_ns, window.from_ns),
                                            std::min(later.at_ns, window.to_ns));
    const auto step = joules_between(sensor, earlier, later);
    if (shared_s <= 0 || !step || (window.is_steady && !(is_inside(earlier) && is_inside(later))))
      continue;
    joules += *step * shared_s / seconds_between(earlier.at_ns, later.at_ns);
    covered_s += shared_s;
  }
  const double window_s = seconds_between(window.from_ns, window.to_ns);
  // An average needs one window of a steady load. A counter's steps, or a load's ends, need many.
  const double least_s =
      std::max(kLeastMeteredS, lag_s * (window.is_steady && !is_counter ? 0 : kLagsToMeter));
  if (window_s < least_s) {
    return {.lack = fmt::format("the work is too short for {}, which needs {}", sensor.name,
                                duration_text(least_s))};
  }
  // Where the load starts and ends between two samples, each end can be out by half a period.
  const std::size_t least_samples = kLeastPowerSamples * (window.is_steady ? 1 : 4);
  const auto inside = static_cast<std::size_t>(std::ranges::count_if(readings, is_inside));
  if (covered_s < window_s * (window.is_steady ? 0.5 : 0.99) ||
      (!is_counter && inside < least_samples)) {
    return {.lack =
                fmt::format("{} gave too few usable samples; raise sample_hz, or lengthen the work",
                            sensor.name)};
  }
  return {joules / covered_s};
}

Power mean_power(const SensorFacts& sensors, const Meter& meter, const Trace& trace,
                 const Window& window) {
  double watts = 0;
  for (std::size_t channel = 0; channel < sensors.channels.size(); ++channel) {
    if (sensors.channels[channel].meter != meter.name) continue;
    Power part = mean_power(sensors, channel, trace, window, meter.lag_s);
    if (!part.watts) return part;
    watts += *part.watts;
  }
  if (watts > 0) return {watts};
  return {.lack = meter.name + " reads no power at all, so it does not work here"};
}

std::vector<Reading> power_readings(const SensorFacts& sensors, const Meter& meter,
                                    const Trace& trace) {
  std::map<std::int64_t, std::pair<double, std::ptrdiff_t>> sums;  // and of how many channels
  for (std::size_t channel = 0; channel < sensors.channels.size(); ++channel) {
    if (sensors.channels[channel].meter != meter.name) continue;
    const std::vector<Reading> readings = readings_of(sensors, channel, trace);
    for (std::size_t at = 1; at < readings.size(); ++at) {
      const double seconds = seconds_between(readings[at - 1].at_ns, readings[at].at_ns);
      const auto joules = joules_between(sensors.channels[channel], readings[at - 1], readings[at]);
      // Over a moment, a counter's steps would show as spikes.
      if (!joules ||
          (sensors.channels[channel].quantity == Quantity::joules &&
           seconds < std::min(kLagsToMeter * meter.lag_s, kLeastMeteredS / 2)) ||
          seconds <= 0)
        continue;
      auto& [watts, count] = sums[readings[at].at_ns];
      watts += *joules / seconds;
      ++count;
    }
  }
  const auto terms = std::ranges::count(sensors.channels, meter.name, &SensorChannel::meter);
  std::vector<Reading> powers;
  for (const auto& [at_ns, sum] : sums) {
    if (sum.second == terms) powers.push_back({at_ns, sum.first});
  }
  return powers;
}

}  // namespace labbench
