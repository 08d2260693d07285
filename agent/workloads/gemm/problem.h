#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>

#include "agent/heat/bench.h"
#include "agent/protocol/gemm_spec.h"
#include "agent/system/shared_memory.h"
#include "agent/workloads/gemm/checker.h"

namespace labbench::agent::gemm {

inline std::uint64_t new_secret() {
  static std::random_device entropy;  // making one asks the CPU, which is slow in a virtual machine
  return std::uint64_t{entropy()} << 32 | entropy();
}

// The W in memory that a Problem shares.
kernels::MatrixView weights_in(const SharedFloats& memory, const kernels::WeightRecipe& shape,
                               bool is_compressed);

// One weight matrix and its checkers, for all runs of a heat that use it. One from a file is held
// as compressed rows, and is expanded only for a kernel that needs that.
class Problem {
 public:
  Problem(const RunSpec& run, Bench* bench);

  const SharedFloats& memory_for(const GemmSpec& spec);
  kernels::MatrixView weights_for(const GemmSpec& spec) {
    return weights_in(memory_for(spec), recipe_, spec.is_compressed());
  }
  [[nodiscard]] std::uint64_t nonzeros() const { return nonzeros_; }

  // For the kernels that round the weights to `format`, and otherwise compute in fp32.
  Checker& checker(kernels::Format format);

 private:
  kernels::WeightRecipe recipe_;
  std::optional<SharedFloats> compressed_;
  std::optional<SharedFloats> dense_;
  std::uint64_t nonzeros_ = 0;
  std::map<kernels::Format, Checker> checkers_;
};

}  // namespace labbench::agent::gemm
