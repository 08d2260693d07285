#include "agent/workloads/roof/probes.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "agent/protocol/clock.h"
#include "agent/system/affinity.h"
#include "agent/system/cache_flush.h"
#include "kernels/cpu/routines.h"
#include "kernels/isa.h"

namespace labbench::agent::roof {
namespace {

// Short, so that some samples escape every disturbance.
constexpr std::int64_t kSampleNs = 1'000'000;
constexpr std::uint64_t kReadUnit = 4096;
// Flushed before it is read, so it need not exceed the caches.
constexpr std::uint64_t kDramBytesAThread = std::uint64_t{16} << 20;

const kernels::Routines& routines() { return routines_for(kernels::best_isa()); }

}  // namespace

std::vector<RoofProbe> plan_probes(const std::map<int, std::uint64_t>& cache_capacity,
                                   std::size_t threads) {
  std::vector<RoofProbe> probes{
      {.roof = "fp32", .flops_per_call = routines().multiply_in_registers(1) * threads}};
  const auto add = [&](const std::string& roof, std::uint64_t bytes,
                       std::optional<std::uint64_t> capacity) {
    const std::uint64_t units = std::max<std::uint64_t>(bytes / threads / kReadUnit, 1);
    for (const auto& [streams, prefetch] :
         {std::pair{1, false}, {4, false}, {8, false}, {4, true}}) {
      probes.push_back({roof, 0, units * kReadUnit * threads, capacity, streams, prefetch});
    }
  };
  std::uint64_t faster_bytes = 0;
  for (const auto& [level, capacity] : cache_capacity) {
    // Well beyond the faster levels, and well within this one, which other tenants may share.
    const std::uint64_t own =
        faster_bytes == 0 ? capacity / 2 : std::min(capacity / 2, 3 * faster_bytes);
    add("l" + std::to_string(level), faster_bytes + own, capacity);
    faster_bytes += capacity;
  }
  add("dram", kDramBytesAThread * threads, std::nullopt);
  return probes;
}

Prober::Prober(std::vector<RoofProbe> probes, const std::vector<int>& cpus)
    : probes_(std::move(probes)), pool_(cpus.size()) {
  pin_threads(cpus);
  const auto bytes = std::ranges::max(probes_, {}, &RoofProbe::bytes_per_call).bytes_per_call;
  for (std::size_t thread = 0; thread < cpus.size(); ++thread) {
    memory_.emplace_back(static_cast<std::size_t>(bytes / cpus.size()));
  }
  // Each thread touches its own memory first, which puts it on that thread's NUMA node.
  pool_.run(
      [&](std::size_t thread) { std::memset(memory_[thread].data(), 1, memory_[thread].size()); });
  for (const RoofProbe& probe : probes_) {
    std::int64_t calls = 1;
    const auto best_of_two = [&] { return std::min(time_ns(probe, calls), time_ns(probe, calls)); };
    while (probe.roof != "dram" && best_of_two() < kSampleNs / 4) calls *= 2;
    calls_.push_back(probe.roof == "dram" ? 1 : calls * 4);
  }
}

std::int64_t Prober::time_ns(const RoofProbe& probe, std::int64_t calls) {
  const auto bytes = static_cast<std::size_t>(probe.bytes_per_call / pool_.size());
  const kernels::Routines& code = routines();
  const auto work = [&](std::size_t thread, std::int64_t count) {
    if (bytes == 0) {
      code.multiply_in_registers(static_cast<std::uint64_t>(count));
    } else {
      code.read_memory(memory_[thread].data(), bytes, static_cast<std::size_t>(count),
                       static_cast<std::size_t>(probe.streams), probe.prefetch);
    }
  };
  pool_.run([&](std::size_t thread) {
    if (probe.roof == "dram") {
      flush_from_caches(memory_[thread].span().first(bytes));
    } else {
      work(thread, 2);
    }
  });
  const auto start = Clock::now();
  pool_.run([&](std::size_t thread) { work(thread, calls); });
  return nanoseconds_since(start);
}

std::vector<Turn> Prober::sample() {
  std::vector<Turn> turns;
  const auto start = Clock::now();
  for (std::size_t at = 0; at < probes_.size(); ++at) {
    turns.push_back({nanoseconds_since(start), calls_[at], time_ns(probes_[at], calls_[at]),
                     static_cast<int>(at)});
  }
  return turns;
}

}  // namespace labbench::agent::roof
