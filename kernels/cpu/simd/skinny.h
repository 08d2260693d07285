#pragma once

#include "kernels/cpu/simd/tile.h"
#include "kernels/cpu/simd/widen.h"

namespace labbench::kernels {
namespace {

constexpr size_t kSkinnyColumns = kHas32Registers ? 6 : 3;

// The tile is Y transposed: a row of it is a column of Y.
template <Format kFormat, size_t kColumns>
HWY_INLINE void skinny_step(Tile<kColumns, kGroupVectors>& tile, const std::byte* weights,
                            const float* x) {
  const Group<kFormat> group(weights);
  Vector factors[kColumns];
  LABBENCH_UNROLLED
  for (size_t column = 0; column < kColumns; ++column) factors[column] = hn::Set(kTag, x[column]);
  LABBENCH_UNROLLED
  for (size_t at = 0; at < kGroupVectors; ++at) {
    Vector weight = group[at];
    if constexpr (kColumns > 1) keep(weight);  // or it is loaded again for each column
    LABBENCH_UNROLLED
    for (size_t column = 0; column < kColumns; ++column) {
      tile.sums[column][at] = fused(weight, factors[column], tile.sums[column][at]);
    }
  }
}

template <Format kFormat, size_t kColumns, bool kPrefetch>
HWY_NOINLINE void skinny_tile(const SkinnyJob& job, size_t first_column,
                              Prefetcher& shared_prefetcher) {
  constexpr size_t kStepBytes = Group<kFormat>::kBytes;
  float* const sums = job.sums + first_column * kGroupCodes;
  const auto sums_of = [&](size_t column) { return sums + column * kGroupCodes; };
  Tile<kColumns, kGroupVectors> tile;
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
      if constexpr (kPrefetch) prefetcher.touch(stream * job.upcoming_stream_bytes);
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
      (job.upcoming.bytes > 0 ? skinny_tile<kFormat, kColumns, true>
                              : skinny_tile<kFormat, kColumns, false>)(job, column, prefetcher);
    });
    column += columns;
  }
}

}  // namespace
}  // namespace labbench::kernels
