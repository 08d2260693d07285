#include "kernels/tensor_core/block_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

namespace labbench::kernels::tensor_core {
namespace {

constexpr std::size_t kLongestBlock = 32;
// Below the exponent of any product.
constexpr int kNoFloor = -300;

double cut_to_fp32(double value, int fraction_bits) {
  const int exponent = std::max(std::ilogb(value), -126);
  if (exponent >= 128) return std::copysign(std::numeric_limits<double>::infinity(), value);
  return std::ldexp(std::trunc(std::ldexp(value, fraction_bits - exponent)),
                    exponent - fraction_bits);
}

// A double holds every term, and every sum of grid steps, exactly.
std::uint32_t add_block(const BlockModel& model, std::span<const Decoded> terms, Encoding result) {
  int largest = result == Encoding::fp16 ? model.fp16_floor : model.fp32_floor;
  for (const Decoded& term : terms) {
    if (term.value != 0) largest = std::max(largest, term.exponent);
  }
  const double to_grid = std::ldexp(1.0, model.grid_bits - largest);
  double steps = 0;
  for (const Decoded& term : terms) steps += std::trunc(term.value * to_grid);
  double sum = steps / to_grid;
  if (result == Encoding::fp32 && std::isnormal(sum)) sum = cut_to_fp32(sum, model.result_bits);
  const std::uint32_t code = encode(result, sum);
  return decode(result, code).value == 0 ? 0 : code;
}

std::vector<std::uint32_t> half_in_fp16(Operand operand, std::size_t half) {
  std::vector<std::uint32_t> codes;
  for (std::size_t k = 0; k < operand.codes.size(); ++k) {
    if (k / 2 % 2 != half) continue;
    codes.push_back(encode(Encoding::fp16, decode(operand.encoding, operand.codes[k]).value));
  }
  return codes;
}

}  // namespace

BlockModel block_model(Generation generation, Encoding inputs) {
  if (generation == Generation::volta) {
    if (inputs == Encoding::fp16) return {4, 23, 23, kNoFloor, -19};
  } else if (is_fp8(inputs)) {
    if (generation == Generation::ada) return {16, 13, 13, -132, -20};
    if (generation == Generation::hopper) return {32, 13, 13, -133, -21};
    if (generation == Generation::blackwell) return {32, 25, 23, -133, -21};
  } else if (inputs != Encoding::fp32) {
    const std::size_t bytes = bytes_of(inputs);
    if (generation < Generation::hopper) return {16 / bytes, 24, 23, -132, -20};
    return {32 / bytes, 25, 23, -133, -21};
  }
  throw std::invalid_argument("these tensor cores do not multiply " + std::string(name_of(inputs)));
}

std::uint32_t chain(const BlockModel& model, Operand a, Operand b, Encoding result,
                    std::uint32_t c) {
  std::array<Decoded, kLongestBlock + 1> terms;
  for (std::size_t first = 0; first < a.codes.size(); first += model.length) {
    const std::size_t count = std::min(model.length, a.codes.size() - first);
    for (std::size_t k = 0; k < count; ++k) {
      const Decoded left = decode(a.encoding, a.codes[first + k]);
      const Decoded right = decode(b.encoding, b.codes[first + k]);
      terms.at(k) = {left.value * right.value, left.exponent + right.exponent};
    }
    terms.at(count) = decode(result, c);
    c = add_block(model, std::span(terms).first(count + 1), result);
  }
  return c;
}

std::uint32_t fp8_by_way_of_fp16(Generation generation, Operand a, Operand b, Encoding result,
                                 std::uint32_t c) {
  const BlockModel model = block_model(generation, Encoding::fp16);
  std::uint32_t products = 0;
  for (const std::size_t half : {0, 1}) {
    products = chain(model, {Encoding::fp16, half_in_fp16(a, half)},
                     {Encoding::fp16, half_in_fp16(b, half)}, result, products);
  }
  // A double has over twice the bits of either format, so rounding a sum twice does no harm.
  return encode(result, decode(result, products).value + decode(result, c).value);
}

}  // namespace labbench::kernels::tensor_core
