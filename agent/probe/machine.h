#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "agent/probe/cgroup.h"
#include "agent/probe/topology.h"
#include "agent/protocol/environment.h"
#include "agent/protocol/run_spec.h"

namespace labbench::agent {

// The device as the agent finds it, read from /proc, /sys and /etc below `root`.
class Machine {
 public:
  Machine(const std::filesystem::path& root, const std::vector<int>& allowed_cpus);

  [[nodiscard]] Environment environment() const;
  [[nodiscard]] const Topology& topology() const { return topology_; }

  // Those that the run may use. Throws an `unsupported` RunFailure if it names others.
  [[nodiscard]] std::vector<int> cores_for(const RunSpec& spec) const;
  // A CPU for each of the run's threads. "all" respects affinity and quota; a number is never cut.
  [[nodiscard]] std::vector<int> cpus_for(const RunSpec& spec) const;

  // What could be allocated now without swapping or being killed.
  [[nodiscard]] double available_memory_bytes() const;

  // Of the CPU quota, if there is one.
  [[nodiscard]] std::optional<double> quota_period_s() const;
  // The counters as they stand now.
  [[nodiscard]] Stalls stalls() const;
  [[nodiscard]] CpuLoad cpu_load() const;

  // Changes with every boot, and is the same in all containers.
  [[nodiscard]] std::string id() const;

  // How many processes the kernel has killed for lack of memory.
  [[nodiscard]] std::optional<std::uint64_t> out_of_memory_kills() const;

 private:
  std::filesystem::path root_;
  std::vector<int> allowed_cpus_;
  Topology topology_;
  Cgroup cgroup_;
};

}  // namespace labbench::agent
