#include "agent/heat/bench.h"

#include <algorithm>

#include "agent/protocol/failure.h"
#include "agent/protocol/model_spec.h"

namespace labbench::agent {

std::string Bench::library_of(const CandidateSpec& candidate) {
  const auto library =
      std::ranges::find(candidate.libraries, LABBENCH_ARCH, &CandidateLibrary::arch);
  if (library == candidate.libraries.end()) {
    throw RunFailure(Reason::unsupported,
                     candidate.libraries.empty()
                         ? "no previous build has been kept yet; change the library, and run again"
                         : "the candidate has no build for " LABBENCH_ARCH
                           "; add one, as in library: {" LABBENCH_ARCH ": FILE}");
  }
  return checked_host_file(library->sha256);
}

std::string Bench::checked_host_file(const std::string& sha256) {
  const std::string file =
      cache_folder ? *cache_folder + "/files/" + sha256 : host_files.text(sha256);
  return fingerprints.of_known(file, sha256).path;
}

const Sensors& Bench::sensors_for(const RunSpec& spec,
                                  const std::optional<kernels::GpuFacts>& gpu) {
  const bool is_program = spec.command.has_value();
  const std::optional<std::string> address = gpu ? gpu->pci_address : std::nullopt;
  const Watched watched{is_program ? machine.cores_for(spec) : machine.cpus_for(spec), !is_program,
                        is_program || address || runs_model_on_gpu(spec), address};
  const std::string key = spec.workload + " " + cpu_list_text(watched.cpus) + " " +
                          address.value_or(watched.may_use_gpu ? "any" : "");
  if (!known_sensors.contains(key)) known_sensors[key] = find_sensors(system_root(), watched);
  return known_sensors[key];
}

}  // namespace labbench::agent
