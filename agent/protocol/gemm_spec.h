#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "agent/protocol/run_spec.h"
#include "kernels/matrix/generate.h"

namespace labbench {

// The parameters of a gemm run, as types.
struct GemmSpec {
  explicit GemmSpec(const RunSpec& spec);

  [[nodiscard]] double dense_flops() const;
  [[nodiscard]] double dense_weight_bytes() const;
  [[nodiscard]] double activation_bytes() const;  // X and Y

  kernels::WeightRecipe weights;
  std::size_t batch;
  std::string kernel;  // its name in the kernel table
  std::optional<CandidateSpec> candidate;
  std::string isa;
  bool cold;
};

// Two positive integers with `separator` between them, and nothing else: "7168x2048", "2:4".
std::optional<std::pair<std::size_t, std::size_t>> parse_pair(std::string_view text,
                                                              char separator);

// "random", "rows", "N:M" with N < M, or "block:RxC".
std::optional<kernels::Pattern> parse_pattern(std::string_view text);
std::string name_of(const kernels::Pattern& pattern);

}  // namespace labbench
