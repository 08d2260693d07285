#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "agent/protocol/raw.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/matrix/buffer.h"

namespace labbench::agent::roof {

// A roof that is measured too low makes every kernel look good, so each level is read in several
// ways, of which the host takes the best. `cache_capacity` is by level, over all the threads.
std::vector<RoofProbe> plan_probes(const std::map<int, std::uint64_t>& cache_capacity,
                                   std::size_t threads);

// Runs probes, in the worker.
class Prober {
 public:
  Prober(std::vector<RoofProbe> probes, const std::vector<int>& cpus);

  // One short sample of each.
  std::vector<Turn> sample();

 private:
  std::int64_t time_ns(const RoofProbe& probe, std::int64_t calls);

  std::vector<RoofProbe> probes_;
  std::vector<std::int64_t> calls_;
  std::vector<kernels::Buffer<std::byte>> memory_;  // for each thread
  kernels::ThreadPool pool_;
};

}  // namespace labbench::agent::roof
