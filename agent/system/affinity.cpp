#include "agent/system/affinity.h"

#include <sched.h>

#include <array>
#include <cerrno>
#include <set>
#include <string>

#include "agent/protocol/descriptor.h"
#include "agent/system/this_process.h"

namespace labbench::agent {
namespace {

// Room for Linux's limit of 8192 CPUs.
using CpuMask = std::array<cpu_set_t, 8>;

void set_affinity(pid_t thread, const std::vector<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  if (sched_setaffinity(thread, sizeof mask, mask.data()) != 0 && errno != ESRCH) {
    throw_errno("cannot pin a thread to CPU " + std::to_string(cpus.front()));
  }
}

}  // namespace

std::vector<int> allowed_cpus() {
  CpuMask mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) throw_errno("cannot read the CPU set");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < static_cast<int>(sizeof mask * 8); ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

void confine_to(const std::vector<int>& cpus) { set_affinity(0, cpus); }

void pin_threads(const std::vector<int>& cpus) {
  const std::set<pid_t> others = other_threads();
  if (others.size() + 1 < cpus.size()) return;
  set_affinity(0, {cpus.front()});
  std::size_t next = 1;
  for (const pid_t thread : others) set_affinity(thread, {cpus[next++ % cpus.size()]});
}

}  // namespace labbench::agent
