#include "kernels/gpu/stopwatch.h"

#include <algorithm>

#include "kernels/gpu/code/sizes.h"
#include "kernels/matrix/arithmetic.h"

namespace labbench::kernels::gpu {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{16} * kReadLoads * kGroupThreads;
constexpr std::int64_t kFirstGateNs = 150'000;
// Work that waits for the device itself is exposed behind any gate.
constexpr std::size_t kMostGateGrowth = 16;

}  // namespace

Ballast::Ballast(Device& device, std::uint64_t bytes)
    : device_(device),
      chunks_(bytes_for(bytes) / kChunkBytes),
      memory_(device.allocate(bytes_for(bytes))) {
  device.launch("scramble", chunks_ * kReadLoads, kGroupThreads, {memory_.get()});
}

std::uint64_t Ballast::bytes_for(std::uint64_t bytes) {
  return (bytes / kChunkBytes + 1) * kChunkBytes;
}

void Ballast::queue_reads(std::size_t passes) const {
  device_.launch("read_memory", many_groups(device_.facts()), kGroupThreads,
                 {memory_.get(), narrow(chunks_), narrow(chunks_ * passes)});
}

void queue_multiplies(Device& device, const Memory& scratch, std::size_t groups,
                      std::size_t steps) {
  device.launch("multiply", groups, kGroupThreads, {scratch.get(), narrow(steps)});
}

std::uint64_t flops_a_step() {
  return std::uint64_t{2} * kGroupThreads * kMultiplyChains * kMultiplyUnroll;
}

std::size_t many_groups(const GpuFacts& facts) { return 24 * facts.compute_units; }

Stopwatch::Stopwatch(Device& device) : device_(device), scratch_(device.allocate(sizeof(float))) {
  const auto gate_ns = [&] {
    device.mark(Mark::start);
    queue_multiplies(device, scratch_, 1, gate_steps_);
    device.mark(Mark::stop);
    device.finish();
    return device.between_marks_ns();
  };
  gate_ns();  // the driver may load or compile the kernels now
  while (gate_steps_ < (1 << 16) && std::min(gate_ns(), gate_ns()) < kFirstGateNs) gate_steps_ *= 2;
  most_gate_steps_ = gate_steps_ * kMostGateGrowth;
}

Stopwatch::Reading Stopwatch::time(const Work& before, const Work& timed, const Work& after) {
  queue_multiplies(device_, scratch_, 1, gate_steps_);
  before();
  device_.mark(Mark::start);
  timed();
  device_.mark(Mark::stop);
  const bool exposed = device_.has_started();
  after();
  device_.finish();
  if (exposed) gate_steps_ = std::min(2 * gate_steps_, most_gate_steps_);
  return {std::max<std::int64_t>(device_.between_marks_ns(), 1), exposed};
}

}  // namespace labbench::kernels::gpu
