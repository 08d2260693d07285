#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/tensor_core/encoding.h"

// What one tensor-core instruction computes, in plain scalar code. This is the definition that the
// vector routine is held to.
//
// A block takes some exact products and the accumulator. The largest of their exponents fixes a
// grid; each term is cut to it toward zero; the terms are added exactly; and the sum is cut again.
// A product's exponent is the sum of its factors', even where its significand reaches 2.
namespace labbench::kernels::tensor_core {

enum class Generation : std::uint8_t { volta, ampere, ada, hopper, blackwell };

struct BlockModel {
  std::size_t length;  // in products
  int grid_bits;       // the grid's step is 2^(largest exponent - grid_bits)
  int result_bits;     // the fraction bits that an fp32 result keeps
  // The largest exponent counts as at least this, by the result's format.
  int fp32_floor;
  int fp16_floor;
};

// For FP8 this is the native path. Throws std::invalid_argument if there is no such instruction.
BlockModel block_model(Generation generation, Encoding inputs);

struct Operand {
  Encoding encoding;
  std::span<const std::uint32_t> codes;
};

// c + a . b, block after block. a and b are equally long; c and the result are fp32 or fp16.
std::uint32_t chain(const BlockModel& model, Operand a, Operand b, Encoding result,
                    std::uint32_t c);

// One FP8 `mma.sync`, of 32 products at most. Hopper and the B200 compile it to fp16 instructions,
// so it differs from their native path.
std::uint32_t fp8_by_way_of_fp16(Generation generation, Operand a, Operand b, Encoding result,
                                 std::uint32_t c);

}  // namespace labbench::kernels::tensor_core
