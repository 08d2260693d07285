#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/tensor_core/encoding.h"

namespace labbench::test {

// The operands of a recorded H100 GEMM, which the recordings give as a recipe.
struct H100Inputs {
  // Side 1 is a, and side 2 is b.
  [[nodiscard]] std::vector<std::uint8_t> codes(std::uint32_t side,
                                                kernels::tensor_core::Encoding encoding,
                                                std::uint32_t rows) const;

  std::uint32_t seed;
  std::string kind;
  std::uint32_t depth;
  std::uint32_t splits;
};

}  // namespace labbench::test
