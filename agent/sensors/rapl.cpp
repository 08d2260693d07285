#include <algorithm>
#include <cmath>
#include <map>

#include "agent/sensors/sensors.h"
#include "agent/system/files.h"

namespace labbench::agent {
namespace {

namespace fs = std::filesystem;

struct Zone {
  std::string kind;  // its `name`
  fs::path folder;
};

// By the parent's name and the zone's own: a number tells nothing, and every socket has a "dram".
std::map<std::string, Zone> zones_in(const fs::path& powercap) {
  std::map<std::string, Zone> zones;
  // The second shows some of the first's zones again.
  for (const char* driver : {"intel-rapl:", "intel-rapl-mmio:"}) {
    for (const fs::path& folder : entries_named(powercap, driver)) {
      const std::string entry = folder.filename();
      const std::string kind = read_text(folder / "name");
      std::string name = kind;
      if (std::ranges::count(entry, ':') > 1) {
        const std::string parent = entry.substr(0, entry.rfind(':'));
        const std::string parents_name = read_text(powercap / parent / "name");
        name = (parents_name.empty() ? parent : parents_name) + "-" + kind;
      }
      zones.try_emplace(as_identifier(name), Zone{kind, folder});
    }
  }
  return zones;
}

// All or none, as some of them would pass for the total.
void add_meter(Meter meter, const std::map<std::string, Zone>& zones, Sensors& sensors) {
  for (const auto& [name, zone] : zones) {
    if (!std::isnan(read_number(zone.folder / "energy_uj"))) continue;
    if (!sensors.facts().gaps.empty() && sensors.facts().gaps.back().starts_with("RAPL")) return;
    return sensors.add_gap(
        "RAPL's counters cannot be read; as root, run chmod a+r /sys/class/powercap/*/energy_uj");
  }
  for (const auto& [name, zone] : zones) {
    const double range = read_number(zone.folder / "max_energy_range_uj");
    sensors.add_one({name, Quantity::joules, Part::cpu, 1e-6, meter.name,
                     range > 0 ? std::optional(range) : std::nullopt},
                    [file = zone.folder / "energy_uj"] { return read_number(file); });
  }
  sensors.add_meter(std::move(meter));
}

}  // namespace

void find_rapl(const fs::path& root, Sensors& sensors) {
  constexpr double kStepS = 0.001;
  // "core" and "uncore" lie inside a package, and "dram" does not. "psys" overlaps them all.
  std::map<std::string, Zone> sockets;
  std::map<std::string, Zone> platform;
  int packages = 0;
  for (const auto& [name, zone] : zones_in(root / "sys/class/powercap")) {
    packages += zone.kind.starts_with("package") ? 1 : 0;
    if (zone.kind.starts_with("package") || zone.kind == "dram") sockets[name] = zone;
    if (zone.kind.starts_with("psys")) platform[name] = zone;
  }
  if (packages > 0) {
    const std::string cpus =
        packages == 1 ? "the CPU package" : std::to_string(packages) + " CPU packages";
    const bool has_dram = std::ssize(sockets) > packages;
    add_meter({"rapl", cpus + (has_dram ? " and DRAM (RAPL)" : ", without DRAM (RAPL)"), Part::cpu,
               kStepS},
              sockets, sensors);
  }
  if (!platform.empty()) {
    add_meter({"psys", "the platform, as far as its maker wired it (RAPL psys)", Part::cpu, kStepS},
              platform, sensors);
  }
}

}  // namespace labbench::agent
