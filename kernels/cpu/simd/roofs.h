#pragma once

#include "kernels/cpu/simd/tile.h"

namespace labbench::kernels {
namespace {

std::uint64_t multiply_in_registers(std::uint64_t steps) {
  constexpr size_t kChains = kHas32Registers ? 24 : 12;
  Vector factor = hn::Set(kTag, 0x1p-10F);
  keep(factor);
  Tile<1, kChains> tile;
  tile.clear();
  for (std::uint64_t step = 0; step < steps; ++step) {
    tile.for_each([&](size_t row, size_t at) {
      tile.sums[row][at] = fused(factor, factor, tile.sums[row][at]);
      keep(tile.sums[row][at]);
    });
  }
  return steps * kChains * kLanes * 2;
}

template <size_t kStreams, bool kPrefetch>
void read_streams(const std::byte* data, size_t bytes, size_t passes) {
  constexpr size_t kLinesAStep = 8 / kStreams;
  constexpr size_t kAhead = 2048;
  const size_t length = bytes / kStreams;
  for (; passes > 0; --passes) {
    for (size_t at = 0; at < length; at += kLinesAStep * kCacheLine) {
      Tile<kStreams, kLinesAStep>::for_each([&](size_t stream, size_t line) {
        const std::byte* from = data + stream * length + at + line * kCacheLine;
        if constexpr (kPrefetch) prefetch(from, kAhead);
        LABBENCH_UNROLLED
        for (size_t lane = 0; lane < kCacheLine / sizeof(float); lane += kLanes) {
          Vector value = hn::LoadU(kTag, reinterpret_cast<const float*>(from) + lane);
          keep(value);
        }
      });
    }
    asm volatile("" ::: "memory");
  }
}

void read_memory(const std::byte* data, size_t bytes, size_t passes, size_t streams,
                 bool with_prefetch) {
  with_constant<4>(__builtin_ctzl(streams) + 1, [&]<size_t kOrder>() {
    constexpr size_t kStreams = size_t{1} << (kOrder - 1);
    (with_prefetch ? read_streams<kStreams, true> : read_streams<kStreams, false>)(data, bytes,
                                                                                   passes);
  });
}

}  // namespace
}  // namespace labbench::kernels
