#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "agent/protocol/run_spec.h"
#include "kernels/kernel.h"
#include "kernels/matrix/generate.h"

namespace labbench {

// The parameters of a gemm run, as types.
struct GemmSpec {
  explicit GemmSpec(const RunSpec& spec);

  [[nodiscard]] double dense_flops() const;
  [[nodiscard]] double dense_weight_bytes() const;
  [[nodiscard]] double activation_bytes() const;  // X and Y

  // About how many weights are not zero.
  [[nodiscard]] double nonzeros() const;
  // Whether the kernel gets W as compressed rows.
  [[nodiscard]] bool is_compressed() const { return file && kernel.skips_zeros; }

  kernels::WeightRecipe weights;  // with a file, its shape and how to prune it
  std::optional<WeightsFile> file;
  std::size_t batch;
  const kernels::Kernel& kernel;
  std::optional<CandidateSpec> candidate;
  std::string isa;
  kernels::GpuChoice gpu;
  bool cold;
};

// A gemm run's row in the kernel table; a blank one if a record names a kernel that is not there.
const kernels::Kernel& kernel_of(const RunSpec& spec);
kernels::GpuChoice gpu_choice_of(const RunSpec& spec);
// As a baseline: the fastest of the vendors' kernels, for each problem.
inline constexpr std::string_view kBestVendor = "best-vendor";
inline bool is_vendors(const RunSpec& spec) {
  return spec.workload == "gemm" && kernel_of(spec).vendor && !kernel_of(spec).outside;
}

// Equal for runs that have the same weights.
std::string weights_key(const RunSpec& spec);
// As opposed to a CPU, be it through OpenCL.
inline bool is_on_gpu(const RunSpec& spec) {
  return !spec.command && spec.parameters.has("gpu") && !spec.parameters.is("gpu", "cpu");
}

// Two positive integers with `separator` between them, and nothing else: "7168x2048", "2:4".
std::optional<std::pair<std::size_t, std::size_t>> parse_pair(std::string_view text,
                                                              char separator);

// "random", "rows", "N:M" with N < M, or "block:RxC".
std::optional<kernels::Pattern> parse_pattern(std::string_view text);
std::string name_of(const kernels::Pattern& pattern);

}  // namespace labbench
