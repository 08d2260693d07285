#include "agent/workloads/roof/gpu_probes.h"

#include <algorithm>

#include "agent/protocol/clock.h"
#include "kernels/gpu/gpu_gemm.h"
#include "kernels/matrix/buffer.h"

namespace labbench::agent::roof {

namespace gpu = kernels::gpu;

GpuProber::GpuProber(kernels::Api api, kernels::GpuChoice choice)
    : device_(gpu::Device::open(api, choice)), stopwatch_(device_) {
  const kernels::GpuFacts& facts = device_.facts();
  const std::size_t groups = gpu::many_groups(facts);
  add({.roof = "fp32", .flops_per_call = gpu::flops_a_step() * groups},
      [this, groups, scratch = device_.allocate(sizeof(float))](std::size_t calls) {
        queue_multiplies(device_, scratch, groups, calls);
      });
  // A large L2 is in two halves, each of which may hold a copy of what the other has.
  if (facts.knows_cache) add_memory("l2", facts.cache_bytes / 3, facts.cache_bytes);
  add_memory("dram",
             std::min((facts.knows_cache ? 16 : 4) * facts.cache_bytes, facts.free_bytes / 5),
             std::nullopt);
  if (api != kernels::Api::cuda) return;
  add_tensor_cores("tf32", "cublas-tf32", choice);
  add_tensor_cores("bf16", "cublas-bf16", choice);
  add_tensor_cores("e4m3", "cublaslt-fp8-fast", choice);
}

void GpuProber::add(const RoofProbe& probe, const Load& load) {
  constexpr std::int64_t kLeastSampleNs = 1'000'000;
  std::size_t calls = 1;
  const auto time_ns = [&] { return stopwatch_.time([&] { load(calls); }).nanoseconds; };
  while (std::min(time_ns(), time_ns()) < kLeastSampleNs) calls *= 2;
  probes_.push_back(probe);
  loads_.emplace_back(load, calls);
}

void GpuProber::add_memory(const std::string& level, std::uint64_t bytes,
                           std::optional<std::uint64_t> capacity) {
  add({level, 0, gpu::Ballast::bytes_for(bytes), capacity},
      [ballast = gpu::Ballast(device_, bytes)](std::size_t calls) { ballast.queue_reads(calls); });
}

// The vendor's product of zeros, which draw the least power and so keep the clock highest, in a
// shape whose tiles fill the device evenly. Without the library there is no such roof.
void GpuProber::add_tensor_cores(const std::string& format, const char* kernel,
                                 kernels::GpuChoice choice) {
  const std::size_t rows = 128 * device_.facts().compute_units;
  const std::size_t side = std::min<std::size_t>(4096, rows);
  kernels::Setup setup{.batch = side, .gpu = choice};
  const auto zeros = std::make_shared<kernels::Buffer<float>>(rows * side);
  const kernels::Kernel& vendors = *kernels::find_kernel(kernel);
  const kernels::Variants variants = vendors.variants(setup);
  for (const std::string& variant : std::span(variants).first(3)) {
    try {
      vendors.load(setup);
      setup.variant = variant;
      const auto gemm = std::dynamic_pointer_cast<gpu::GpuGemm>(
          std::shared_ptr(vendors.prepare({zeros->data(), rows, side}, setup)));
      const gpu::Memory x = device_.allocate(gemm->x_bytes());
      device_.fill(x, 0, gemm->x_bytes());
      add({.roof = format, .flops_per_call = std::uint64_t{2} * rows * side * side},
          [zeros, gemm, x, y = device_.allocate(gemm->y_bytes())](std::size_t calls) {
            for (; calls > 0; --calls) gemm->launch(x, y);
          });
    } catch (const kernels::Unsupported&) {
      continue;
    }
  }
}

std::vector<Turn> GpuProber::sample() {
  std::vector<Turn> turns;
  const auto start = Clock::now();
  for (const auto& load : loads_) {
    const auto work = [&] { load.first(load.second); };
    turns.push_back({nanoseconds_since(start), static_cast<std::int64_t>(load.second),
                     stopwatch_.time(work, work, [] {}).nanoseconds,
                     static_cast<int>(turns.size())});
  }
  return turns;
}

}  // namespace labbench::agent::roof
