#include "kernels/tensor_core/fp8_gemm.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "kernels/tensor_core/panel_product.h"

namespace labbench::kernels::tensor_core {
namespace {

void validate(const Fp8Problem& problem) {
  const auto& [a, b, algorithm, epilogue] = problem;
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) throw std::invalid_argument(message);
  };
  require(is_fp8(a.encoding) && is_fp8(b.encoding), "a and b must be e4m3 or e5m2");
  require(a.columns == b.columns, "a has " + std::to_string(a.columns) + " columns and b has " +
                                      std::to_string(b.columns) +
                                      "; a must be M x K and b must be N x K");
  require(a.encoding == Encoding::e4m3 || b.encoding == Encoding::e4m3,
          "cuBLASLt does not multiply e5m2 by e5m2; make a or b e4m3");
  require(a.encoding != b.encoding || epilogue.output != Encoding::e5m2,
          "cuBLASLt gives no e5m2 output for e4m3 times e4m3; choose another output format");
  require(epilogue.output != Encoding::tf32, "tf32 is no output format; choose fp32");
  constexpr std::size_t kMostOutputs = std::numeric_limits<std::ptrdiff_t>::max() / sizeof(float);
  require(
      b.rows == 0 || a.rows <= kMostOutputs / b.rows,
      "an output of " + std::to_string(a.rows) + " x " + std::to_string(b.rows) + " is too large");
}

std::uint32_t scalar_output(Generation generation, const Summation& summation,
                            const Fp8Problem& problem, std::size_t m, std::size_t n) {
  const BlockModel model = block_model(generation, problem.a.encoding);
  const auto extend = [&](Range tile, std::span<float> chains) {
    std::array<std::uint32_t, Summation::kWidestTile> a{};
    std::array<std::uint32_t, Summation::kWidestTile> b{};
    const std::size_t count = tile.end - tile.begin;
    std::copy_n(&problem.a.row(m)[tile.begin], count, a.begin());
    std::copy_n(&problem.b.row(n)[tile.begin], count, b.begin());
    chains[0] = std::bit_cast<float>(chain(model, {problem.a.encoding, {a.data(), count}},
                                           {problem.b.encoding, {b.data(), count}}, Encoding::fp32,
                                           std::bit_cast<std::uint32_t>(chains[0])));
  };
  std::array<float, Summation::kLevels> room{};
  return problem.epilogue.code_for(summation.run(room, extend)[0]);
}

std::vector<bool> finite_rows(Fp8Matrix matrix) {
  std::uint8_t first_special = 0;
  while (std::isfinite(decode(matrix.encoding, first_special).value)) ++first_special;
  std::vector<bool> finite(matrix.rows);
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    std::uint8_t largest = 0;
    for (const std::uint8_t code : matrix.row(row))
      largest = std::max<std::uint8_t>(largest, code & 0x7F);
    finite[row] = largest < first_special;
  }
  return finite;
}

}  // namespace

std::vector<std::uint8_t> fp8_gemm(const Gpu& gpu, const Fp8Problem& problem, std::size_t threads,
                                   Isa isa) {
  validate(problem);
  const Fp8Matrix& a = problem.a;
  const Fp8Matrix& b = problem.b;
  const std::size_t bytes = bytes_of(problem.epilogue.output);
  std::vector<std::uint8_t> d(a.rows * b.rows * bytes);
  const Summation summation(gpu.generation, problem.algorithm, d.empty() ? 0 : a.columns);
  if (d.empty() || a.columns == 0) return d;

  // A block treats its operands alike, so the taller one can fill the vectors.
  const Destination by_rows{d.data(), b.rows, 1};
  const bool packs_a = a.rows >= b.rows;
  const Fp8Matrix& other = packs_a ? b : a;
  PanelProduct product(gpu.generation, problem.algorithm, packs_a ? a : b, other.rows, threads,
                       isa);
  product.multiply(other, problem.epilogue, packs_a ? by_rows : Destination{d.data(), 1, b.rows});

  const std::vector<bool> finite_a = finite_rows(a);
  const std::vector<bool> finite_b = finite_rows(b);
  ThreadPool::shared(threads)->run([&](std::size_t thread) {
    for (std::size_t m = thread; m < a.rows; m += threads) {
      for (std::size_t n = 0; n < b.rows; ++n) {
        if (finite_a[m] && finite_b[n]) continue;
        by_rows.put(m, n, bytes, scalar_output(gpu.generation, summation, problem, m, n));
      }
    }
  });
  return d;
}

std::uint32_t fp8_gemm_output(const Gpu& gpu, const Fp8Problem& problem, std::size_t m,
                              std::size_t n) {
  const Summation summation(gpu.generation, problem.algorithm, problem.a.columns);
  return problem.a.columns == 0 ? 0 : scalar_output(gpu.generation, summation, problem, m, n);
}

}  // namespace labbench::kernels::tensor_core
