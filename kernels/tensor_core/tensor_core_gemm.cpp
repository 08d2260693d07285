#include "kernels/tensor_core/tensor_core_gemm.h"

#include <algorithm>
#include <string>

#include "kernels/matrix/transpose.h"
#include "kernels/tensor_core/panel_product.h"

namespace labbench::kernels::tensor_core {
namespace {

class TensorCoreGemm final : public Gemm {
 public:
  TensorCoreGemm(Generation generation, const Quantized& weights, const Setup& setup)
      : generation_(generation),
        rows_(weights.rows),
        depth_(weights.columns),
        batch_(setup.batch),
        scale_(weights.scale),
        product_(generation, {}, weights.view(), setup.batch, setup.threads, setup.isa) {}

  void run(const float* x, float* y) override {
    const Quantized b = quantize_transposed({x, depth_, batch_});
    product_.multiply(b.view(), {.scale_a = scale_, .scale_b = b.scale}, {y, batch_, 1});
  }

  // A weight is read as its code and its exponent.
  [[nodiscard]] Footprint footprint() const override {
    const std::uint64_t weights = std::uint64_t{rows_} * depth_;
    return {weights, 2 * weights + sizeof scale_};
  }

  [[nodiscard]] Formats formats() const override {
    return layer_formats(generation_, Accumulation::promoted);
  }

 private:
  Generation generation_;
  std::size_t rows_;
  std::size_t depth_;
  std::size_t batch_;
  float scale_;
  PanelProduct product_;
};

}  // namespace

Quantized quantize(MatrixView matrix) {
  Quantized result{std::vector<std::uint8_t>(matrix.rows * matrix.columns), matrix.rows,
                   matrix.columns};
  result.scale = quantize_tensor({matrix.data, result.codes.size()}, result.codes.data());
  return result;
}

Quantized quantize_transposed(MatrixView matrix) {
  const Quantized plain = quantize(matrix);
  Quantized result{std::vector<std::uint8_t>(plain.codes.size()), plain.columns, plain.rows,
                   plain.scale};
  transpose(plain.codes.data(), plain.columns, result.codes.data(), plain.rows, plain.rows,
            plain.columns);
  return result;
}

Formats layer_formats(Generation generation, Accumulation accumulation) {
  Formats formats{std::string(kTensorE4m3), std::string(kTensorE4m3)};
  if (generation != Generation::blackwell) {
    formats.accumulator =
        accumulation == Accumulation::fast ? kNarrowAccumulator : kPromotedAccumulator;
  }
  return formats;
}

std::unique_ptr<Gemm> prepare_gemm(const Gpu& gpu, MatrixView weights, const Setup& setup) {
  return std::make_unique<TensorCoreGemm>(gpu.generation, quantize(weights), setup);
}

}  // namespace labbench::kernels::tensor_core
