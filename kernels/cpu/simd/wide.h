#pragma once

#include "kernels/cpu/simd/tile.h"

namespace labbench::kernels {
namespace {

constexpr size_t kWideVectors = kHas32Registers ? 4 : 2;
constexpr size_t kWideWidth = kWideVectors * kLanes;
constexpr size_t kWideUnroll = 4;

template <size_t kVectors>
HWY_INLINE void wide_step(Tile<kWideRows, kVectors>& tile, const float* weights, const float* x) {
  LABBENCH_UNROLLED
  for (size_t row = 0; row < kWideRows; ++row) tile.add(row, weights[row], x);
}

template <size_t kVectors>
HWY_NOINLINE void wide_tile(const WideJob& job, const float* strip, float* y, size_t y_stride,
                            Prefetcher& shared_prefetcher) {
  const auto y_row = [&](size_t row) { return y + row * y_stride; };
  Tile<kWideRows, kVectors> tile;
  if (job.first) {
    tile.clear();
  } else {
    tile.load(y_row);
  }
  Prefetcher prefetcher = shared_prefetcher;
  const float* weights = job.weights;
  for (size_t left = job.depth / kWideUnroll; left > 0; --left) {
    prefetcher.touch();
    prefetcher.advance();
    LABBENCH_UNROLLED
    for (size_t step = 0; step < kWideUnroll; ++step, weights += kWideRows, strip += kWideWidth) {
      wide_step(tile, weights, strip);
    }
  }
  for (size_t left = job.depth % kWideUnroll; left > 0; --left) {
    wide_step(tile, weights, strip);
    weights += kWideRows;
    strip += kWideWidth;
  }
  shared_prefetcher = prefetcher;
  if (job.scales != nullptr) {
    tile.for_each([&](size_t row, size_t at) {
      tile.sums[row][at] = hn::Mul(tile.sums[row][at], hn::Set(kTag, job.scales[row]));
    });
  }
  tile.store(y_row);
}

// A tile that overhangs Y works on a copy.
void wide_edge_tile(const WideJob& job, const float* strip, float* y, size_t columns,
                    Prefetcher& prefetcher) {
  with_constant<kWideVectors>((columns + kLanes - 1) / kLanes, [&]<size_t kVectors>() {
    if (job.rows == kWideRows && columns == kVectors * kLanes) {
      return wide_tile<kVectors>(job, strip, y, job.y_stride, prefetcher);
    }
    HWY_ALIGN float copy[kWideRows * kWideWidth] = {};
    if (!job.first) copy_block(y, job.y_stride, copy, kWideWidth, job.rows, columns);
    wide_tile<kVectors>(job, strip, copy, kWideWidth, prefetcher);
    copy_block(copy, kWideWidth, y, job.y_stride, job.rows, columns);
  });
}

void wide(const WideJob& job) {
  const size_t strips = (job.columns + kWideWidth - 1) / kWideWidth;
  Prefetcher prefetcher(job.upcoming, strips * (job.depth / kWideUnroll));
  for (size_t left = 0; left < job.columns; left += kWideWidth) {
    const size_t next_tile =
        left + kWideWidth < job.columns ? left + kWideWidth : kWideRows * job.y_stride;
    LABBENCH_UNROLLED
    for (size_t row = 0; row < kWideRows; ++row) {
      for (size_t byte = 0; byte < kWideWidth * sizeof(float); byte += kCacheLine) {
        prefetch(job.y, (next_tile + row * job.y_stride) * sizeof(float) + byte);
      }
    }
    const float* strip = job.strips + left * job.depth;
    const size_t columns = smaller(kWideWidth, job.columns - left);
    if (job.rows == kWideRows && columns == kWideWidth) {
      wide_tile<kWideVectors>(job, strip, job.y + left, job.y_stride, prefetcher);
    } else {
      wide_edge_tile(job, strip, job.y + left, columns, prefetcher);
    }
  }
}

}  // namespace
}  // namespace labbench::kernels
