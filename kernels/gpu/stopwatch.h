#pragma once

#include <cstdint>
#include <functional>

#include "kernels/gpu/device.h"

namespace labbench::kernels::gpu {

// Noise in a device's memory, to be read for a roof or to push all else out of the cache. Writing
// would do that too, but would leave the next kernel to pay for the write-backs.
class Ballast {
 public:
  Ballast(Device& device, std::uint64_t bytes);

  // A little more than was asked for.
  static std::uint64_t bytes_for(std::uint64_t bytes);
  void queue_reads(std::size_t passes) const;

 private:
  Device& device_;
  std::size_t chunks_;
  Memory memory_;
};

// Queues arithmetic on registers alone. Each group does flops_a_step() in each step.
void queue_multiplies(Device& device, const Memory& scratch, std::size_t groups, std::size_t steps);
std::uint64_t flops_a_step();
// Enough to fill the device several times over.
std::size_t many_groups(const GpuFacts& facts);

// Times work by the device's own clock.
//
// An idle GPU would come to the start mark at once and then wait for the launch, which would be
// timed. So a gate, a kernel that only passes time, keeps it busy until all is queued.
class Stopwatch {
 public:
  using Work = std::function<void()>;

  struct Reading {
    std::int64_t nanoseconds;
    bool exposed;  // the device did come to the start mark first; the next gate is longer
  };

  explicit Stopwatch(Device& device);

  // Each queues its part, and only `timed` is. The device has finished when this returns.
  Reading time(const Work& before, const Work& timed, const Work& after);
  Reading time(const Work& timed) {
    return time([] {}, timed, [] {});
  }

 private:
  Device& device_;
  Memory scratch_;
  std::size_t gate_steps_ = 1;
  std::size_t most_gate_steps_ = 1;
};

}  // namespace labbench::kernels::gpu
