#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/protocol/telemetry.h"

namespace labbench::agent {

inline constexpr double kNoReading = std::numeric_limits<double>::quiet_NaN();

// The sensors that bear on one run. One thread at a time may read them.
class Sensors {
 public:
  // Sets a value for each of its channels, or leaves it kNoReading.
  using Read = std::function<void(std::span<double>)>;
  // Counters of events, and sensors that may be slow, are left alone while a run works.
  enum class When { always, between_turns };

  void add(std::vector<SensorChannel> channels, Read read, When when = When::always);
  void add_one(SensorChannel channel, const std::function<double()>& read,
               When when = When::always);
  // Unless it cannot be read now. Returns whether it was added.
  bool add_if_readable(SensorChannel channel, const std::function<double()>& read,
                       When when = When::always);
  bool add_file(SensorChannel channel, const std::filesystem::path& file, When when = When::always);
  void add_meter(Meter meter) { facts_.meters.push_back(std::move(meter)); }
  void add_gap(std::string why) { facts_.gaps.push_back(std::move(why)); }

  [[nodiscard]] const SensorFacts& facts() const { return facts_; }
  [[nodiscard]] bool has(Quantity quantity, Part part) const;
  // "gpu0", then "gpu1".
  std::string name_next_gpu() { return "gpu" + std::to_string(gpus_++); }

  // By channel, and unscaled.
  [[nodiscard]] std::vector<double> read(bool between_turns) const;
  // Of the CPU and the GPUs, or else of anything.
  [[nodiscard]] std::optional<double> hottest_celsius() const;

 private:
  struct Source {
    std::size_t first;
    std::size_t count;
    Read read;
    When when;
  };

  SensorFacts facts_;
  std::vector<Source> sources_;
  int gpus_ = 0;
};

// `cpus` are those that the run's threads are pinned to, or for a program all that it may use.
struct Watched {
  std::vector<int> cpus;
  bool is_pinned = true;
  bool may_use_gpu = false;
  std::optional<std::string> gpu_address;  // on the PCI bus, of the only one that it uses
};

Sensors find_sensors(const std::filesystem::path& root, const Watched& watched);

// Each kind of sensor. They read below `root`.
void find_rapl(const std::filesystem::path& root, Sensors& sensors);
void find_hwmon(const std::filesystem::path& root, const Watched& watched, Sensors& sensors);
void find_thermal_zones(const std::filesystem::path& root, Sensors& sensors);
void find_cpu_clock(const std::filesystem::path& root, int cpu, Sensors& sensors);
void find_throttle_counters(const std::filesystem::path& root, const std::vector<int>& cpus,
                            Sensors& sensors);
void find_nvml(const Watched& watched, Sensors& sensors);

// The reply to one of vcgencmd's commands; empty if there is none.
using Firmware = std::function<std::string(const std::string& command)>;
// Null unless this is a Raspberry Pi whose firmware may be asked.
Firmware open_firmware(const std::filesystem::path& root, Sensors& sensors);
void find_raspberry_pi(const Firmware& firmware, Sensors& sensors);

// For the finders.
double read_number(const std::filesystem::path& file);

}  // namespace labbench::agent
