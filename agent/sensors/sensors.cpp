#include "agent/sensors/sensors.h"

#include <algorithm>
#include <cmath>

#include "agent/system/files.h"

namespace labbench::agent {

double read_number(const std::filesystem::path& file) {
  return leading_number<double>(read_text(file)).value_or(kNoReading);
}

void Sensors::add(std::vector<SensorChannel> channels, Read read, When when) {
  sources_.push_back({facts_.channels.size(), channels.size(), std::move(read), when});
  for (SensorChannel& channel : channels) {
    const std::string stem = channel.name;
    for (int twin = 2; std::ranges::count(facts_.channels, channel.name, &SensorChannel::name) > 0;
         ++twin) {
      channel.name = stem + "_" + std::to_string(twin);
    }
    facts_.channels.push_back(std::move(channel));
  }
}

void Sensors::add_one(SensorChannel channel, const std::function<double()>& read, When when) {
  add(
      {std::move(channel)}, [read](std::span<double> values) { values[0] = read(); }, when);
}

bool Sensors::add_if_readable(SensorChannel channel, const std::function<double()>& read,
                              When when) {
  if (std::isnan(read())) return false;
  add_one(std::move(channel), read, when);
  return true;
}

bool Sensors::add_file(SensorChannel channel, const std::filesystem::path& file, When when) {
  return add_if_readable(
      std::move(channel), [file] { return read_number(file); }, when);
}

bool Sensors::has(Quantity quantity, Part part) const {
  return std::ranges::any_of(facts_.channels, [&](const SensorChannel& channel) {
    return channel.quantity == quantity && channel.part == part;
  });
}

std::vector<double> Sensors::read(bool between_turns) const {
  std::vector<double> values(facts_.channels.size(), kNoReading);
  for (const Source& source : sources_) {
    if (between_turns || source.when == When::always)
      source.read(std::span(values).subspan(source.first, source.count));
  }
  return values;
}

std::optional<double> Sensors::hottest_celsius() const {
  const bool knows_chips = has(Quantity::celsius, Part::cpu) || has(Quantity::celsius, Part::gpu);
  const std::vector<double> values = read(!knows_chips);
  std::optional<double> hottest;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const SensorChannel& channel = facts_.channels[at];
    if (channel.quantity != Quantity::celsius || std::isnan(values[at])) continue;
    hottest = std::max(hottest, std::optional(values[at] * channel.scale));
  }
  return hottest;
}

Sensors find_sensors(const std::filesystem::path& root, const Watched& watched) {
  Sensors sensors;
  if (const Firmware firmware = open_firmware(root, sensors)) find_raspberry_pi(firmware, sensors);
  find_rapl(root, sensors);
  if (watched.may_use_gpu) find_nvml(watched, sensors);
  find_hwmon(root, watched, sensors);
  find_thermal_zones(root, sensors);
  // On a Raspberry Pi, cpufreq shows the requested clock even while the firmware throttles.
  if (watched.is_pinned && !sensors.has(Quantity::hertz, Part::cpu))
    find_cpu_clock(root, watched.cpus.front(), sensors);
  find_throttle_counters(root, watched.cpus, sensors);
  return sensors;
}

}  // namespace labbench::agent
