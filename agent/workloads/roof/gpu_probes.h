#pragma once

#include <functional>
#include <vector>

#include "agent/protocol/raw.h"
#include "kernels/gpu/stopwatch.h"

namespace labbench::agent::roof {

// Plans and runs a GPU's probes, in the worker.
class GpuProber {
 public:
  GpuProber(kernels::Api api, kernels::GpuChoice choice);

  [[nodiscard]] const std::vector<RoofProbe>& probes() const { return probes_; }
  // One short sample of each.
  std::vector<Turn> sample();

 private:
  using Load = std::function<void(std::size_t calls)>;

  void add(const RoofProbe& probe, const Load& load);
  void add_memory(const std::string& level, std::uint64_t bytes,
                  std::optional<std::uint64_t> capacity);
  void add_tensor_cores(const std::string& format, const char* kernel, kernels::GpuChoice choice);

  kernels::gpu::Device& device_;
  kernels::gpu::Stopwatch stopwatch_;
  std::vector<RoofProbe> probes_;
  std::vector<std::pair<Load, std::size_t>> loads_;
};

}  // namespace labbench::agent::roof
