#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/cpu_list.h"
#include "agent/protocol/environment.h"
#include "kernels/kernel.h"

namespace labbench::agent {

// The CPUs that the agent may use, and their caches, as sysfs below `root` describes them.
// Whatever it does not say is left out, and never guessed.
class Topology {
 public:
  Topology(const std::filesystem::path& root, const std::vector<int>& allowed);

  // A CPU for each thread: whole cores before their second hardware threads, fast cores before
  // slow ones, and CPU 0's core, which takes most interrupts, last of its kind. An empty `among`
  // means all.
  [[nodiscard]] std::vector<int> place(std::size_t threads,
                                       const std::vector<int>& among = {}) const;

  // For each level, the total size of the caches that these CPUs use.
  [[nodiscard]] std::map<int, std::uint64_t> cache_capacity(const std::vector<int>& cpus) const;
  // What one thread can count on, for blocking; common sizes where sysfs is silent.
  [[nodiscard]] kernels::CacheSizes caches_per_thread(const std::vector<int>& cpus) const;

  [[nodiscard]] std::vector<CacheKind> cache_kinds() const;
  [[nodiscard]] std::vector<CoreKind> core_kinds() const;

 private:
  struct Cache {
    int level;
    std::uint64_t bytes;
    std::vector<int> cpus;
    auto operator<=>(const Cache&) const = default;
  };

  struct Cpu {
    int number = 0;
    int core = 0;     // the lowest CPU of its core
    int sibling = 0;  // how many usable CPUs of its core come before it
    bool efficiency = false;
    std::uint64_t speed = 0;  // only for comparing with other CPUs
    std::uint64_t max_khz = 0;
    std::vector<Cache> caches;
  };

  static Cpu read_cpu(const std::filesystem::path& root, int number,
                      const std::vector<int>& allowed);
  void mark_efficiency_cores(const std::filesystem::path& root);
  [[nodiscard]] std::vector<Cache> caches_of(const std::vector<int>& cpus) const;

  std::vector<Cpu> cpus_;
};

}  // namespace labbench::agent
