#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/kernel.h"
#include "kernels/tensor_core/gpus.h"
#include "kernels/tensor_core/problem.h"

// Y = W X as an FP8 layer: a is W and b is X transposed, each in E4M3 with one scale, and d is Y.
namespace labbench::kernels::tensor_core {

struct Quantized {
  std::vector<std::uint8_t> codes;
  std::size_t rows = 0;
  std::size_t columns = 0;
  float scale = 1;

  [[nodiscard]] Fp8Matrix view() const { return {Encoding::e4m3, codes.data(), rows, columns}; }
};

Quantized quantize(MatrixView matrix);
Quantized quantize_transposed(MatrixView matrix);

// What such a layer declares, so that it is checked against its own rounded W and X.
Formats layer_formats(Generation generation, Accumulation accumulation);

// With promoted accumulation and no split.
std::unique_ptr<Gemm> prepare_gemm(const Gpu& gpu, MatrixView weights, const Setup& setup);

}  // namespace labbench::kernels::tensor_core
