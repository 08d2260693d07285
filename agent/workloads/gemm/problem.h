#pragma once

#include <cstdint>
#include <map>
#include <random>

#include "agent/system/shared_memory.h"
#include "agent/workloads/gemm/checker.h"
#include "kernels/matrix/generate.h"

namespace labbench::agent::gemm {

inline std::uint64_t new_secret() {
  std::random_device entropy;
  return std::uint64_t{entropy()} << 32 | entropy();
}

// One weight matrix and its checkers, for all runs of a heat that use it.
class Problem {
 public:
  explicit Problem(const kernels::WeightRecipe& recipe)
      : memory_(SharedFloats::create(recipe.rows * recipe.columns)),
        view_{memory_.span().data(), recipe.rows, recipe.columns},
        nonzeros_(generate_weights(recipe, memory_.span())) {}

  [[nodiscard]] int descriptor() const { return memory_.descriptor(); }
  [[nodiscard]] kernels::MatrixView weights() const { return view_; }
  [[nodiscard]] std::uint64_t nonzeros() const { return nonzeros_; }

  // For the kernels that round the weights to `format`, and otherwise compute in fp32.
  Checker& checker(kernels::Format format) {
    return checkers_.try_emplace(format, Reference{view_, format}, new_secret()).first->second;
  }

 private:
  SharedFloats memory_;
  kernels::MatrixView view_;
  std::uint64_t nonzeros_;
  std::map<kernels::Format, Checker> checkers_;
};

}  // namespace labbench::agent::gemm
