// What sysfs says of the CPU's temperature, clock and throttling, outside hwmon.

#include <algorithm>
#include <array>
#include <map>

#include "agent/sensors/sensors.h"
#include "agent/system/files.h"

namespace labbench::agent {

namespace fs = std::filesystem;

void find_thermal_zones(const fs::path& root, Sensors& sensors) {
  const bool has_hwmon = sensors.has(Quantity::celsius, Part::cpu);
  for (const fs::path& zone : entries_named(root / "sys/class/thermal", "thermal_zone")) {
    const std::string type = as_identifier(read_text(zone / "type"));
    const bool of_cpu =
        std::ranges::any_of(std::array{"cpu", "x86_pkg", "soc", "tj_"},
                            [&](const char* word) { return type.find(word) != std::string::npos; });
    if (of_cpu && has_hwmon) continue;
    sensors.add_file({"zone_" + type, Quantity::celsius, of_cpu ? Part::cpu : Part::other, 1e-3},
                     zone / "temp", of_cpu ? Sensors::When::always : Sensors::When::between_turns);
  }
}

void find_cpu_clock(const fs::path& root, int cpu, Sensors& sensors) {
  const SensorChannel channel{"cpu" + std::to_string(cpu) + "_clock", Quantity::hertz, Part::cpu,
                              1e3};
  // The first is the hardware's own account. The second is often only what was requested.
  for (const char* name : {"cpufreq/cpuinfo_cur_freq", "cpufreq/scaling_cur_freq"}) {
    if (sensors.add_file(channel, cpu_folder(root, cpu) / name)) return;
  }
}

void find_throttle_counters(const fs::path& root, const std::vector<int>& cpus, Sensors& sensors) {
  for (const std::string scope : {"core", "package"}) {
    // The CPUs of one core, or of one package, all show its count.
    std::map<std::string, fs::path> files;
    for (const int cpu : cpus) {
      const fs::path folder = cpu_folder(root, cpu);
      files.try_emplace(
          read_text(folder / "topology/physical_package_id") + " " +
              (scope == "core" ? read_text(folder / "topology/thread_siblings_list") : ""),
          folder / "thermal_throttle" / (scope + "_throttle_count"));
    }
    const auto total = [files] {
      double sum = 0;
      for (const auto& [owner, file] : files) sum += read_number(file);
      return sum;
    };
    sensors.add_if_readable({scope + "_throttles", Quantity::throttle_events, Part::cpu}, total,
                            Sensors::When::between_turns);
  }
}

}  // namespace labbench::agent
