#include <algorithm>
#include <cmath>
#include <map>

#include "agent/sensors/sensors.h"
#include "agent/system/files.h"

namespace labbench::agent {
namespace {

namespace fs = std::filesystem;

// Where a driver does not say.
constexpr double kAverageS = 1;

// The "temp1" of each temp1_input.
std::vector<std::string> inputs_of(const fs::path& chip, const char* kind) {
  std::vector<std::string> stems;
  for (const fs::path& file : entries_named(chip, kind)) {
    const std::string name = file.filename();
    if (name.ends_with("_input")) stems.push_back(name.substr(0, name.rfind('_')));
  }
  return stems;
}

void add_cpu_temperatures(const fs::path& chip, const std::string& name, Sensors& sensors) {
  for (const std::string& stem : inputs_of(chip, "temp")) {
    const std::string label = read_text(chip / (stem + "_label"));
    // Reading a core's interrupts that core, and the package's is the hottest of them.
    if (label.starts_with("Core")) continue;
    sensors.add_file({as_identifier(name + " " + (label.empty() ? stem : label)), Quantity::celsius,
                      Part::cpu, 1e-3},
                     chip / (stem + "_input"));
  }
}

using Rails = std::map<std::string, std::function<double()>>;

// Channels beyond the third are shunt voltages and sums.
void note_jetson_rails(const fs::path& chip, Rails& rails) {
  for (const std::string number : {"1", "2", "3"}) {
    rails[read_text(chip / ("in" + number + "_label"))] = [=] {
      return read_number(chip / ("in" + number + "_input")) *
             read_number(chip / ("curr" + number + "_input"));
    };
  }
}

// An input rail feeds the others, and so is the total by itself. The AGX Orin has none.
void add_jetson_meter(Rails& rails, Sensors& sensors) {
  constexpr double kLagS = 0.2;
  using Names = std::vector<std::string>;
  for (const Names& total :
       {Names{"VDD_IN"}, Names{"POM_5V_IN"}, Names{"VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"}}) {
    if (std::ranges::any_of(total, [&](const auto& rail) {
          return !rails.contains(rail) || std::isnan(rails[rail]());
        })) {
      continue;
    }
    std::string covers =
        total.size() == 1 ? "the whole module (INA3221" : "the GPU, CPU and system rails (INA3221";
    for (const std::string& rail : total) {
      sensors.add_one({as_identifier(rail), Quantity::watts, Part::cpu, 1e-6, "jetson"},
                      rails[rail]);
      covers += " " + rail;
    }
    return sensors.add_meter({"jetson", covers + ")", Part::machine, kLagS});
  }
}

void add_amd_gpu(const fs::path& chip, Sensors& sensors) {
  const std::string gpu = sensors.name_next_gpu();
  const auto add = [&](SensorChannel channel, const char* file) {
    if (!fs::exists(chip / file)) return false;
    sensors.add_one(std::move(channel), [chip, file] {
      // A read would wake a sleeping card.
      const bool sleeps = read_text(chip / "device/power/runtime_status") == "suspended";
      return sleeps ? kNoReading : read_number(chip / file);
    });
    return true;
  };
  add({gpu + "_temperature", Quantity::celsius, Part::gpu, 1e-3}, "temp1_input");
  add({gpu + "_clock", Quantity::hertz, Part::gpu}, "freq1_input");
  const SensorChannel power{gpu + "_power", Quantity::watts, Part::gpu, 1e-6, gpu};
  const bool is_instant = add(power, "power1_input");
  if (is_instant || add(power, "power1_average")) {
    sensors.add_meter({gpu, "an AMD GPU, and on an APU its CPU too (amdgpu)", Part::gpu,
                       is_instant ? 0.1 : kAverageS});
  }
}

bool is_watched(const fs::path& chip, const Watched& watched) {
  std::error_code no_link;
  return watched.may_use_gpu &&
         (!watched.gpu_address ||
          fs::read_symlink(chip / "device", no_link).filename() == *watched.gpu_address);
}

// Only ACPI's is known to cover the CPU.
void add_other_meters(const fs::path& chip, const std::string& name, Sensors& sensors) {
  const auto add = [&](const std::string& stem, const std::string& suffix, Quantity quantity) {
    const bool is_acpi = name == "power_meter";
    const std::string label = read_text(chip / (stem + "_label"));
    std::string meter = as_identifier(name + " " + (label.empty() ? stem : label));
    if (std::ranges::count(sensors.facts().meters, meter, &Meter::name) > 0)
      meter += "_" + chip.filename().string();
    const Part part = is_acpi ? Part::cpu : Part::other;
    if (!sensors.add_file({meter, quantity, part, 1e-6, meter}, chip / (stem + suffix))) return;
    const double interval_s = read_number(chip / (stem + "_average_interval")) / 1e3;
    sensors.add_meter({meter,
                       is_acpi ? "the whole machine (ACPI)" : "whatever " + meter + " is wired to",
                       is_acpi ? Part::machine : part,
                       interval_s > 0 ? interval_s
                       : is_acpi      ? kAverageS
                                      : 0.01});
  };
  for (const std::string& stem : inputs_of(chip, "energy")) add(stem, "_input", Quantity::joules);
  for (const std::string& stem : inputs_of(chip, "power")) add(stem, "_input", Quantity::watts);
  if (inputs_of(chip, "power").empty()) add("power1", "_average", Quantity::watts);
}

}  // namespace

void find_hwmon(const fs::path& root, const Watched& watched, Sensors& sensors) {
  Rails rails;
  for (const fs::path& chip : entries_named(root / "sys/class/hwmon", "hwmon")) {
    const std::string name = read_text(chip / "name");
    if (name == "coretemp" || name == "k10temp" || name == "zenpower" || name == "cpu_thermal") {
      add_cpu_temperatures(chip, name, sensors);
    } else if (name == "ina3221") {
      note_jetson_rails(chip, rails);
    } else if (name != "amdgpu") {
      add_other_meters(chip, name, sensors);
    } else if (is_watched(chip, watched)) {
      add_amd_gpu(chip, sensors);
    }
  }
  add_jetson_meter(rails, sensors);
}

}  // namespace labbench::agent
