#pragma once

#include "kernels/cpu/simd/widen.h"

// The block model of kernels/tensor_core/block_model.h, for finite FP8 operands. Their products,
// and those times a power of two, are exact in fp32 and far from its limits. So a truncating
// conversion puts a product on the block's grid.
namespace labbench::kernels {
namespace {

using IntTag = hn::RebindToSigned<Tag>;
using Ints = hn::Vec<IntTag>;
constexpr IntTag kIntTag;

// This many products and the accumulator fit 32 bits on the finest grid.
constexpr size_t kRunLength = 16;

// Highway's conversion also saturates, which on x86 would nearly double the inner loop.
HWY_INLINE Ints truncated(Vector value) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(kIntTag, static_cast<std::int32_t>(hn::GetLane(value)));
#elif HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(value.raw)};
#elif HWY_TARGET == HWY_AVX3
  return Ints{_mm512_maskz_cvttps_epi32(0xFFFF, value.raw)};
#else
  return hn::ConvertTo(kIntTag, value);
#endif
}

HWY_INLINE Vector power_of_two(Ints exponent) {
  return hn::BitCast(kTag, hn::ShiftLeft<23>(hn::Add(exponent, hn::Set(kIntTag, 127))));
}

HWY_INLINE Ints exponent_of(Vector value) {
  return hn::Sub(hn::ShiftRight<23>(hn::BitCast(kIntTag, hn::Abs(value))), hn::Set(kIntTag, 127));
}

// The sum may need 33 bits, and is rounded toward zero.
HWY_INLINE Vector sum_toward_zero(Ints first, Ints second) {
  const Ints low_bits = hn::Set(kIntTag, 255);
  const Vector high =
      hn::Mul(hn::ConvertTo(kTag, hn::Add(hn::ShiftRight<8>(first), hn::ShiftRight<8>(second))),
              hn::Set(kTag, 256));
  const Vector low =
      hn::ConvertTo(kTag, hn::Add(hn::And(first, low_bits), hn::And(second, low_bits)));
  const Vector nearest = hn::Add(high, low);
  const Vector lost = hn::Sub(low, hn::Sub(nearest, high));
  const Vector one_less =
      hn::BitCast(kTag, hn::Sub(hn::BitCast(kIntTag, nearest), hn::Set(kIntTag, 1)));
  return hn::IfThenElse(hn::Lt(hn::Mul(lost, nearest), hn::Zero(kTag)), one_less, nearest);
}

// In bytes, where one vector holds a whole panel row.
template <size_t kLength>
HWY_INLINE void largest_exponents(const std::int8_t* panel, const std::int8_t* row,
                                  std::int8_t* largest) {
  const hn::ScalableTag<std::int8_t> bytes;
  for (size_t at = 0; at < kGroupCodes; at += hn::MaxLanes(bytes)) {
    auto most = hn::Set(bytes, TensorCoreJob::kNoExponent);
    LABBENCH_UNROLLED
    for (size_t k = 0; k < kLength; ++k) {
      most = hn::Max(
          most, hn::Add(hn::LoadU(bytes, panel + k * kGroupCodes + at), hn::Set(bytes, row[k])));
    }
    hn::StoreU(most, bytes, largest + at);
  }
}

HWY_INLINE void add_run(const float* panel, const float* row, const Vector* to_grid, Ints* steps) {
  // Unrolled further, the compiler reorders the integer additions and spills their terms.
#pragma GCC unroll 1
  for (size_t k = 0; k < kRunLength; ++k) {
    const Vector factor = hn::Set(kTag, row[k]);
    LABBENCH_UNROLLED
    for (size_t v = 0; v < kGroupVectors; ++v) {
      const Vector product = hn::Mul(hn::LoadU(kTag, panel + k * kGroupCodes + v * kLanes), factor);
      steps[v] = hn::Add(steps[v], truncated(hn::Mul(product, to_grid[v])));
    }
  }
}

// kFine: a block's sum can have more bits than fp32 holds.
template <size_t kLength, bool kFine>
HWY_INLINE void advance_block(const TensorCoreJob& job, size_t row, size_t k) {
  const size_t in_row = row * job.row_stride + k;
  float* const sums = job.sums + row * kGroupCodes;
  std::int8_t largest[kGroupCodes];
  largest_exponents<kLength>(job.panel_exponents + k * kGroupCodes, job.row_exponents + in_row,
                             largest);
  Vector to_grid[kGroupVectors];
  Ints steps[2][kGroupVectors];
  LABBENCH_UNROLLED
  for (size_t v = 0; v < kGroupVectors; ++v) {
    const Vector sum = hn::LoadU(kTag, sums + v * kLanes);
    const Ints of_products =
        hn::PromoteTo(kIntTag, hn::LoadU(hn::Rebind<std::int8_t, Tag>(), largest + v * kLanes));
    to_grid[v] = power_of_two(
        hn::Sub(hn::Set(kIntTag, job.grid_bits), hn::Max(of_products, exponent_of(sum))));
    steps[0][v] = truncated(hn::Mul(sum, to_grid[v]));
    steps[1][v] = hn::Zero(kIntTag);
  }
  LABBENCH_UNROLLED
  for (size_t run = 0; run < kLength / kRunLength; ++run) {
    add_run(job.panel_values + (k + run * kRunLength) * kGroupCodes,
            job.row_values + in_row + run * kRunLength, to_grid, steps[kFine ? run : 0]);
  }
  const Vector kept_bits = hn::BitCast(kTag, hn::Set(kIntTag, -(1 << (23 - job.result_bits))));
  LABBENCH_UNROLLED
  for (size_t v = 0; v < kGroupVectors; ++v) {
    const Vector sum =
        kFine ? sum_toward_zero(steps[0][v], steps[1][v]) : hn::ConvertTo(kTag, steps[0][v]);
    const Vector step = power_of_two(hn::Neg(exponent_of(to_grid[v])));
    hn::StoreU(hn::Mul(hn::And(sum, kept_bits), step), kTag, sums + v * kLanes);
  }
}

// Rows are the inner loop, because a chain's blocks have to wait for each other.
template <size_t kLength, bool kFine>
void advance_chains(TensorCoreJob job) {
  for (size_t k = 0; k < job.depth; k += kLength) {
    for (size_t row = 0; row < job.rows; ++row) advance_block<kLength, kFine>(job, row, k);
  }
}

HWY_INLINE void tensor_core_chains(const TensorCoreJob& job) {
  // 32 products below 4 and the accumulator then sum to less than 2^24 steps.
  constexpr int kMostCoarseBits = 16;
  with_constant<2>(job.block_length / kRunLength, [&]<size_t kRuns>() {
    if (job.grid_bits > kMostCoarseBits) return advance_chains<kRuns * kRunLength, true>(job);
    advance_chains<kRuns * kRunLength, false>(job);
  });
}

}  // namespace
}  // namespace labbench::kernels
