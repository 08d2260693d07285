#pragma once

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/routines.h"

// The headers of this folder are the parts of routines.cpp, which is compiled once for each
// instruction set. Nothing else includes them, and all that they define has internal linkage.

static_assert(HWY_TARGET == LABBENCH_TARGET, "the compiler flags select another Highway target");
static_assert(HWY_TARGET == HWY_SCALAR || HWY_NATIVE_FMA, "the fixed chain needs a true FMA");

// An array of accumulators stays in registers only if every loop over it is fully unrolled.
#define LABBENCH_UNROLLED _Pragma("GCC unroll 32")

namespace labbench::kernels {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);
constexpr bool kHas32Registers = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_AVX2;
constexpr size_t kCacheLine = 64;

template <class V>
HWY_INLINE V fused(V a, V b, V sum) {
#if HWY_TARGET == HWY_SCALAR
  // Highway's scalar MulAdd rounds twice.
  return hn::Set(hn::DFromV<V>(), __builtin_fmaf(hn::GetLane(a), hn::GetLane(b), hn::GetLane(sum)));
#else
  return hn::MulAdd(a, b, sum);
#endif
}

// The compiler must produce the value, and can assume nothing about it afterwards.
HWY_INLINE void keep(Vector& value) {
#if HWY_ARCH_X86
  asm volatile("" : "+v"(value.raw));
#else
  asm volatile("" : "+w"(value.raw));
#endif
}

constexpr size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

// Calls body.operator()<count>() for a count from 1 to kMost that is known only at run time.
template <size_t kMost, class Body>
HWY_INLINE auto with_constant(size_t count, const Body& body) {
  if constexpr (kMost > 1) {
    if (count < kMost) return with_constant<kMost - 1>(count, body);
  }
  return body.template operator()<kMost>();
}

// Takes an integer, as the address may lie past the end of a buffer.
template <int kLocality = 3>
HWY_INLINE void prefetch(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, kLocality);
}

HWY_INLINE void prefetch(const void* base, size_t offset_bytes) {
  prefetch(reinterpret_cast<std::uintptr_t>(base) + offset_bytes);
}

HWY_INLINE void copy_block(const float* from, size_t from_stride, float* to, size_t to_stride,
                           size_t rows, size_t columns) {
  constexpr size_t kRowsAhead = 8;
  for (size_t row = 0; row < rows; ++row, from += from_stride, to += to_stride) {
    size_t at = 0;
    for (; at + kLanes <= columns; at += kLanes) {
      prefetch(from, (kRowsAhead * from_stride + at) * sizeof(float));
      prefetch(to, (kRowsAhead * to_stride + at) * sizeof(float));
      hn::StoreU(hn::LoadU(kTag, from + at), kTag, to + at);
    }
#if HWY_TARGET == HWY_AVX3
    if (at < columns) hn::SafeCopyN(columns - at, kTag, from + at, to + at);
#else
    LABBENCH_UNROLLED
    for (size_t rest = 0; rest + 1 < kLanes; ++rest) {
      if (at + rest < columns) to[at + rest] = from[at + rest];
    }
#endif
  }
}

}  // namespace
}  // namespace labbench::kernels
