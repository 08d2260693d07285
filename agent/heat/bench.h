#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/heat/fingerprints.h"
#include "agent/probe/machine.h"
#include "agent/protocol/clock.h"
#include "agent/sensors/sensors.h"
#include "agent/system/files.h"

namespace labbench::agent {

// What a worker found as it loaded a kernel or a runtime.
struct Survey {
  std::vector<DeviceFile> files;
  std::optional<kernels::GpuFacts> gpu;
  std::string help;  // of a program
};

// What runners may use of the agent.
struct Bench {
  // Where this device has its build of a candidate. Throws an `unsupported` RunFailure.
  std::string library_of(const CandidateSpec& candidate);
  // Likewise, for any file of the host.
  std::string checked_host_file(const std::string& sha256);

  // Found when first asked for.
  const Sensors& sensors_for(const RunSpec& spec, const std::optional<kernels::GpuFacts>& gpu);

  // From a worker's steady_ns().
  [[nodiscard]] std::int64_t on_heat_clock(std::int64_t moment_ns) const {
    return moment_ns - steady_ns(heat_began);
  }

  Machine machine;
  std::string worker_program;
  std::optional<std::string> workdir;
  std::optional<std::string> cache_folder;
  Fields host_files;
  Fingerprints fingerprints;
  std::map<std::string, Survey> surveys;
  std::map<std::string, Sensors> known_sensors;
  Clock::time_point heat_began;
  int machine_lock = -1;  // its descriptor, during a heat
};

}  // namespace labbench::agent
