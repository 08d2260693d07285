#pragma once

#include "kernels/cpu/simd/tile.h"

namespace labbench::kernels {
namespace {

constexpr size_t kWideVectors = kHas32Registers ? 4 : 2;
constexpr size_t kWideWidth = kWideVectors * kLanes;

// A tile's place in Y. Rows that overhang it all lie in `spare`.
struct TileOfY {
  float* y;
  size_t stride;
  size_t rows;
  float* spare;
};

template <size_t kVectors>
HWY_NOINLINE void wide_tile(const WideJob& job, size_t strip, TileOfY place,
                            Prefetcher& shared_prefetcher) {
  const auto y_row = [&](size_t row) {
    return row < place.rows ? place.y + row * place.stride : place.spare;
  };
  Tile<kWideRows, kVectors> tile;
  if (job.first) {
    tile.clear();
  } else {
    tile.load(y_row);
  }
  Prefetcher prefetcher = shared_prefetcher;
  const float* weights = job.weights;
  const float* x = job.strips + strip * job.strip_stride;
  const size_t x_stride = job.x_stride;
  const auto weight_of = [&](size_t row) { return weights[row]; };
  auto upcoming_x = reinterpret_cast<std::uintptr_t>(
      job.upcoming_x == nullptr ? weights : job.upcoming_x + strip * kWideWidth);
  const size_t upcoming_x_step =
      job.upcoming_x == nullptr ? 0 : kWideUnroll * job.y_stride * sizeof(float);
  for (size_t left = job.depth / kWideUnroll; left > 0; --left, upcoming_x += upcoming_x_step) {
    prefetcher.touch();
    // With a single narrow strip, the weights go by faster than a line at a time.
    if constexpr (kVectors < kWideVectors) prefetcher.touch(kCacheLine);
    prefetcher.advance();
    prefetch<2>(upcoming_x);
    LABBENCH_UNROLLED
    for (size_t step = 0; step < kWideUnroll; ++step, weights += kWideRows, x += x_stride)
      tile.add_to_all(weight_of, x);
  }
  for (size_t left = job.depth % kWideUnroll; left > 0; --left, weights += kWideRows, x += x_stride)
    tile.add_to_all(weight_of, x);
  shared_prefetcher = prefetcher;
  if (job.scales != nullptr) tile.scale([&](size_t row) { return job.scales[row]; });
  tile.store(y_row);
}

// A tile that ends within a vector works on a copy.
void wide_edge_tile(const WideJob& job, size_t strip, TileOfY place, size_t columns,
                    Prefetcher& prefetcher) {
  with_constant<kWideVectors>((columns + kLanes - 1) / kLanes, [&]<size_t kVectors>() {
    if (columns == kVectors * kLanes) return wide_tile<kVectors>(job, strip, place, prefetcher);
    HWY_ALIGN float copy[kWideRows * kWideWidth];
    if (!job.first) {
      for (size_t row = 0; row < job.rows; ++row)
        hn::Store(hn::Zero(kTag), kTag, copy + row * kWideWidth + (kVectors - 1) * kLanes);
      copy_block(place.y, place.stride, copy, kWideWidth, job.rows, columns);
    }
    wide_tile<kVectors>(job, strip, {copy, kWideWidth, job.rows, place.spare}, prefetcher);
    copy_block(copy, kWideWidth, place.y, place.stride, job.rows, columns);
  });
}

void wide(const WideJob& job) {
  const size_t strips = (job.columns + kWideWidth - 1) / kWideWidth;
  Prefetcher prefetcher(job.upcoming, strips * (job.depth / kWideUnroll));
  HWY_ALIGN float spare[kWideWidth] = {};
  for (size_t strip = 0, left = 0; strip < strips; ++strip, left += kWideWidth) {
    const size_t next_tile = strip + 1 < strips ? left + kWideWidth : kWideRows * job.y_stride;
    LABBENCH_UNROLLED
    for (size_t row = 0; row < kWideRows; ++row) {
      for (size_t byte = 0; byte < kWideWidth * sizeof(float); byte += kCacheLine) {
        prefetch(job.y, (next_tile + row * job.y_stride) * sizeof(float) + byte);
      }
    }
    const TileOfY place{job.y + left, job.y_stride, job.rows, spare};
    if (job.columns - left >= kWideWidth) {
      wide_tile<kWideVectors>(job, strip, place, prefetcher);
    } else {
      wide_edge_tile(job, strip, place, job.columns - left, prefetcher);
    }
  }
}

}  // namespace
}  // namespace labbench::kernels
