#pragma once

#include "kernels/cpu/simd/tile.h"
#include "kernels/cpu/simd/widen.h"

namespace labbench::kernels {
namespace {

// With six, NEON spills its sums.
constexpr size_t kSkinnyColumns = !kHas32Registers ? 3 : HWY_ARCH_X86 != 0 ? 6 : 5;

// The tile is Y transposed: a row of it is a column of Y.
template <Format kFormat, size_t kColumns, size_t kVectors>
HWY_INLINE void skinny_step(Tile<kColumns, kVectors>& tile, const std::byte* weights,
                            const float* x) {
  const Group<kFormat> group(weights);
  Vector factors[kColumns];
  LABBENCH_UNROLLED
  for (size_t column = 0; column < kColumns; ++column) factors[column] = hn::Set(kTag, x[column]);
  LABBENCH_UNROLLED
  for (size_t at = 0; at < kVectors; ++at) {
    Vector weight = group[at];
    if constexpr (kColumns > 1) keep(weight);  // or it is loaded again for each column
    LABBENCH_UNROLLED
    for (size_t column = 0; column < kColumns; ++column) {
      tile.sums[column][at] = fused(weight, factors[column], tile.sums[column][at]);
    }
  }
}

template <Format kFormat, size_t kColumns, bool kPrefetch, size_t kVectors>
HWY_NOINLINE void skinny_tile(const SkinnyJob& job, size_t first_column,
                              Prefetcher& shared_prefetcher) {
  constexpr size_t kStepBytes = Group<kFormat>::kBytes;
  float* const sums = job.sums + first_column * kGroupCodes;
  const auto sums_of = [&](size_t column) { return sums + column * kGroupCodes; };
  Tile<kColumns, kVectors> tile;
  if (job.first) {
    tile.clear();
  } else {
    tile.load(sums_of);
  }
  Prefetcher prefetcher = shared_prefetcher;
  const std::byte* weights = job.weights;
  const float* x = job.x + first_column;
  const size_t x_stride = job.columns;
  for (size_t left = job.depth / kSkinnyStreams; left > 0; --left, weights += kStepBytes) {
    LABBENCH_UNROLLED
    for (size_t stream = 0; stream < kSkinnyStreams; ++stream, x += x_stride) {
      // In fp32 there are two tiles or more to share this.
      constexpr size_t kFetchedBytes = kFormat == Format::fp32 ? kStepBytes / 2 : kStepBytes;
      for (size_t at = 0; kPrefetch && at < kFetchedBytes; at += kCacheLine)
        prefetcher.touch(stream * job.upcoming_stream_bytes + at);
      skinny_step<kFormat>(tile, weights + stream * job.stream_bytes, x);
    }
    prefetcher.advance();
  }
  for (size_t stream = 0; stream < job.depth % kSkinnyStreams; ++stream, x += x_stride) {
    skinny_step<kFormat>(tile, weights + stream * job.stream_bytes, x);
  }
  shared_prefetcher = prefetcher;
  tile.store(sums_of);
}

template <Format kFormat>
void skinny(const SkinnyJob& job) {
  size_t tiles = (job.columns + kSkinnyColumns - 1) / kSkinnyColumns;
  Prefetcher prefetcher(job.upcoming, tiles * (job.depth / kSkinnyStreams));
  for (size_t column = 0; tiles > 0; --tiles) {
    // Four columns go as two and two: a tile of one would wait on its own chains.
    const size_t left = job.columns - column;
    const size_t columns = tiles > 2 ? kSkinnyColumns : (left + tiles - 1) / tiles;
    with_constant<kSkinnyColumns>(columns, [&]<size_t kColumns>() {
      // The last panel may be short. In fp32, its empty vectors need not even be read.
      const size_t vectors = (job.rows + kLanes - 1) / kLanes;
      if constexpr (kFormat == Format::fp32) {
        if (vectors < kGroupVectors) {
          return with_constant<kGroupVectors - 1>(vectors, [&]<size_t kVectors>() {
            skinny_tile<kFormat, kColumns, false, kVectors>(job, column, prefetcher);
          });
        }
      }
      (job.upcoming.bytes > 0
           ? skinny_tile<kFormat, kColumns, true, kGroupVectors>
           : skinny_tile<kFormat, kColumns, false, kGroupVectors>)(job, column, prefetcher);
    });
    column += columns;
  }
}

void write_panel(const float* sums, const float* scales, float* y, size_t rows, size_t columns) {
  size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  // Four by four. The last block of a row may overlap the one before.
  const hn::FixedTag<float, 4> quad;
  for (; columns >= 4 && done + 4 <= rows; done += 4) {
    const auto scale = scales == nullptr ? hn::Set(quad, 1) : hn::LoadU(quad, scales + done);
    for (size_t next = 0; next < columns; next += 4) {
      const size_t left = smaller(next, columns - 4);
      const auto column = [&](size_t at) {
        return hn::Mul(hn::LoadU(quad, sums + (left + at) * kGroupCodes + done), scale);
      };
      const auto put = [&](size_t row, auto even, auto odd) {
        hn::StoreU(hn::InterleaveLower(quad, even, odd), quad, y + (done + row) * columns + left);
        hn::StoreU(hn::InterleaveUpper(quad, even, odd), quad,
                   y + (done + row + 1) * columns + left);
      };
      const auto a = column(0), b = column(1), c = column(2), d = column(3);
      put(0, hn::InterleaveLower(quad, a, c), hn::InterleaveLower(quad, b, d));
      put(2, hn::InterleaveUpper(quad, a, c), hn::InterleaveUpper(quad, b, d));
    }
  }
#endif
  if (columns == 1 && scales == nullptr) return copy_block(sums, 0, y, 0, 1, rows);
  for (size_t column = 0; column < columns; ++column, sums += kGroupCodes) {
    for (size_t row = done; row < rows; ++row)
      y[row * columns + column] = scales == nullptr ? sums[row] : sums[row] * scales[row];
  }
}

}  // namespace
}  // namespace labbench::kernels
