#include "agent/probe/topology.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "agent/system/files.h"

namespace labbench::agent {
namespace {

namespace fs = std::filesystem;

std::uint64_t number_or_zero(const fs::path& file) {
  return leading_number(read_text(file)).value_or(0);
}

bool contains(const std::vector<int>& cpus, int cpu) {
  return std::ranges::find(cpus, cpu) != cpus.end();
}

}  // namespace

Topology::Cpu Topology::read_cpu(const fs::path& root, int number,
                                 const std::vector<int>& allowed) {
  const fs::path folder = cpu_folder(root, number);
  Cpu cpu{.number = number, .core = number};
  for (const int sibling : parse_cpu_list(read_text(folder / "topology/thread_siblings_list"))) {
    cpu.core = std::min(cpu.core, sibling);
    if (sibling < number && contains(allowed, sibling)) ++cpu.sibling;
  }
  cpu.max_khz = number_or_zero(folder / "cpufreq/cpuinfo_max_freq");
  cpu.speed = leading_number(read_text(folder / "cpu_capacity")).value_or(cpu.max_khz);
  std::error_code absent;
  for (const auto& index : fs::directory_iterator(folder / "cache", absent)) {
    const std::uint64_t bytes = number_or_zero(index.path() / "size") * 1024;
    if (bytes == 0 || read_text(index.path() / "type") == "Instruction") continue;
    cpu.caches.push_back({static_cast<int>(number_or_zero(index.path() / "level")), bytes,
                          parse_cpu_list(read_text(index.path() / "shared_cpu_list"))});
  }
  return cpu;
}

Topology::Topology(const fs::path& root, const std::vector<int>& allowed) {
  for (const int number : allowed) cpus_.push_back(read_cpu(root, number, allowed));
  mark_efficiency_cores(root);
}

void Topology::mark_efficiency_cores(const fs::path& root) {
  const auto intel_big = parse_cpu_list(read_text(root / "sys/devices/cpu_core/cpus"));
  const std::uint64_t fastest = std::ranges::max(cpus_, {}, &Cpu::speed).speed;
  for (Cpu& cpu : cpus_) {
    // Cores of one design differ by a few percent in their top clock.
    cpu.efficiency =
        intel_big.empty() ? cpu.speed * 100 < fastest * 85 : !contains(intel_big, cpu.number);
  }
}

std::vector<int> Topology::place(std::size_t threads, const std::vector<int>& among) const {
  std::vector<Cpu> order = cpus_;
  std::erase_if(order,
                [&](const Cpu& cpu) { return !among.empty() && !contains(among, cpu.number); });
  std::ranges::sort(order, {}, [](const Cpu& cpu) {
    return std::tuple(cpu.sibling, cpu.efficiency, cpu.core == 0, cpu.number);
  });
  std::vector<int> cpus(threads);
  for (std::size_t thread = 0; thread < threads; ++thread) {
    cpus[thread] = order[thread % order.size()].number;
  }
  return cpus;
}

std::vector<Topology::Cache> Topology::caches_of(const std::vector<int>& cpus) const {
  std::set<Cache> distinct;
  for (const Cpu& cpu : cpus_) {
    if (contains(cpus, cpu.number)) distinct.insert(cpu.caches.begin(), cpu.caches.end());
  }
  return {distinct.begin(), distinct.end()};
}

std::map<int, std::uint64_t> Topology::cache_capacity(const std::vector<int>& cpus) const {
  std::map<int, std::uint64_t> capacity;
  for (const Cache& cache : caches_of(cpus)) capacity[cache.level] += cache.bytes;
  return capacity;
}

kernels::CacheSizes Topology::caches_per_thread(const std::vector<int>& cpus) const {
  const std::size_t sharers = std::set(cpus.begin(), cpus.end()).size();
  kernels::CacheSizes sizes;
  for (const auto& [level, bytes] : cache_capacity(cpus)) {
    if (level == 1) sizes.l1_bytes = static_cast<std::size_t>(bytes / sharers);
    if (level == 2) sizes.l2_bytes = static_cast<std::size_t>(bytes / sharers);
  }
  return sizes;
}

std::vector<CacheKind> Topology::cache_kinds() const {
  std::map<std::tuple<int, std::uint64_t, int>, int> counts;
  for (const Cache& cache : caches_of(place(cpus_.size()))) {
    ++counts[{cache.level, cache.bytes, static_cast<int>(cache.cpus.size())}];
  }
  std::vector<CacheKind> kinds;
  kinds.reserve(counts.size());
  for (const auto& [kind, count] : counts) {
    kinds.push_back({get<0>(kind), get<1>(kind), get<2>(kind), count});
  }
  return kinds;
}

std::vector<CoreKind> Topology::core_kinds() const {
  const bool mixed = std::ranges::any_of(cpus_, &Cpu::efficiency);
  std::vector<CoreKind> kinds;
  for (const bool efficiency : {false, true}) {
    std::vector<int> numbers;
    std::uint64_t max_khz = 0;
    for (const Cpu& cpu : cpus_) {
      if (cpu.efficiency != efficiency) continue;
      numbers.push_back(cpu.number);
      max_khz = std::max(max_khz, cpu.max_khz);
    }
    if (numbers.empty()) continue;
    CoreKind& kind = kinds.emplace_back(CoreKind{"uniform", cpu_list_text(numbers)});
    if (mixed) kind.name = efficiency ? "efficiency" : "performance";
    if (max_khz > 0) kind.max_mhz = static_cast<int>(max_khz / 1000);
  }
  return kinds;
}

}  // namespace labbench::agent
