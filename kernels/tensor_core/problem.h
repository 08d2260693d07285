#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/tensor_core/encoding.h"
#include "kernels/tensor_core/summation.h"

namespace labbench::kernels::tensor_core {

// Row-major FP8 codes that someone else owns.
struct Fp8Matrix {
  Encoding encoding = Encoding::e4m3;
  const std::uint8_t* codes = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;

  [[nodiscard]] std::span<const std::uint8_t> row(std::size_t index) const {
    return {codes + index * columns, columns};
  }
};

// What turns a sum into an output.
struct Epilogue {
  float scale_a = 1;
  float scale_b = 1;
  float scale_out = 1;  // for FP8 outputs only
  Encoding output = Encoding::fp32;

  [[nodiscard]] std::uint32_t code_for(float sum) const {
    const float scaled = std::fma(sum, scale_a * scale_b, 0.F);
    return encode(output, is_fp8(output) ? scaled * scale_out : scaled);
  }
};

// d[M x N] = a[M x K] b[N x K]', as one call of cuBLASLt with a scale for each tensor.
struct Fp8Problem {
  Fp8Matrix a;
  Fp8Matrix b;
  Algorithm algorithm;
  Epilogue epilogue;
};

}  // namespace labbench::kernels::tensor_core
