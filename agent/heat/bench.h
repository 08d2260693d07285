#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/heat/fingerprints.h"
#include "agent/probe/machine.h"
#include "agent/protocol/byte_stream.h"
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

  // From nanoseconds of the steady clock, which all processes share.
  [[nodiscard]] std::int64_t on_heat_clock(std::int64_t steady_ns) const {
    return steady_ns - std::chrono::nanoseconds(heat_began.time_since_epoch()).count();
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
