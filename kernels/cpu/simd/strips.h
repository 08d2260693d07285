#pragma once

#include "kernels/cpu/simd/tile.h"

namespace labbench::kernels {
namespace {

// Sparse weights times a strip of X that is kVectors vectors of type D wide.
template <class D, size_t kVectors>
struct Strip {
  static constexpr size_t kWidth = kVectors * hn::MaxLanes(D());
  // Two FMA units with a latency of four need eight chains in flight.
  static constexpr size_t kRows = kVectors >= 7 ? 1 : (8 + kVectors - 1) / kVectors;

  // An indexed address would split each multiply-add in two on Intel cores.
  HWY_INLINE static const float* row_of(const float* strip, size_t column) {
    const float* row = strip + column * kWidth;
    if constexpr (kVectors > 1) asm("" : "+r"(row));
    return row;
  }

  static void sparse(const SparseJob& job) {
    constexpr size_t kHeader = 1 + kRows;
    constexpr size_t kGroupsAhead = 2;
    constexpr size_t kWeightsAhead = 256;
    const std::uint16_t* header = job.headers;
    const std::uint16_t* columns = job.columns;
    const float* values = job.values;
    const float* const strip = job.strip;
    float* const sums = job.sums;
    for (size_t group = job.groups; group > 0; --group, header += kHeader) {
      if constexpr (kWidth * sizeof(float) >= kCacheLine) {
        Tile<kRows, kWidth * sizeof(float) / kCacheLine>::for_each([&](size_t row, size_t line) {
          prefetch(sums, header[kGroupsAhead * kHeader + 1 + row] * kWidth * sizeof(float) +
                             line * kCacheLine);
        });
      }
      const auto sums_of = [&](size_t row) { return sums + header[1 + row] * kWidth; };
      Tile<kRows, kVectors, D> tile;
      tile.load(sums_of);
      const float* const end = values + header[0] * kRows;
      do {
        if constexpr (kRows > 1) {
          prefetch(values, 2 * kWeightsAhead * sizeof(*values));
          prefetch(columns, 2 * kWeightsAhead * sizeof(*columns));
        }
        LABBENCH_UNROLLED
        for (size_t row = 0; row < kRows; ++row) {
          tile.add(row, values[row], row_of(strip, columns[row]));
        }
        columns += kRows;
        values += kRows;
      } while (values != end);
      tile.store(sums_of);
      if constexpr (kRows == 1) {
        prefetch(values, kWeightsAhead * sizeof(*values));
        prefetch(columns, kWeightsAhead * sizeof(*columns));
      }
    }
  }

  // kGroup rows advance in step as far as the shortest goes, and then each is finished alone.
  template <size_t kGroup>
  HWY_INLINE static void csr_rows(const CsrJob& job, size_t first_row) {
    const size_t* start = job.row_start + first_row;
    size_t shortest = start[1] - start[0];
    for (size_t row = 1; row < kGroup; ++row) {
      shortest = smaller(shortest, start[row + 1] - start[row]);
    }
    Tile<kGroup, kVectors, D> tile;
    tile.clear();
    const auto add = [&](size_t row, size_t at) {
      tile.add(row, job.values[at], row_of(job.strip, job.columns[at]));
    };
    for (size_t step = 0; step < shortest; ++step) {
      // Neighbouring rows are streams too short for the hardware to follow.
      if constexpr (kGroup > 1) {
        prefetch(job.values, (start[kGroup] + step * kGroup) * sizeof(*job.values));
        prefetch(job.columns, (start[kGroup] + step * kGroup) * sizeof(*job.columns));
      }
      LABBENCH_UNROLLED
      for (size_t row = 0; row < kGroup; ++row) add(row, start[row] + step);
    }
    LABBENCH_UNROLLED
    for (size_t row = 0; row < kGroup; ++row) {
      for (size_t at = start[row] + shortest; at < start[row + 1]; ++at) add(row, at);
    }
    tile.store([&](size_t row) { return job.sums + (first_row + row) * kWidth; });
  }

  static void csr(const CsrJob& job) {
    constexpr size_t kGroup = smaller(kRows, 4);
    size_t row = 0;
    for (; row + kGroup <= job.rows; row += kGroup) csr_rows<kGroup>(job, row);
    if constexpr (kGroup > 1) {
      for (; row < job.rows; ++row) csr_rows<1>(job, row);
    }
  }

  static constexpr StripRoutines kRoutines{kWidth, kRows, sparse, csr};
};

template <size_t kPartialLanes = 1>
StripRoutines strip_for(size_t columns) {
  if constexpr (kPartialLanes < kLanes) {
    if (columns > kPartialLanes) return strip_for<2 * kPartialLanes>(columns);
    return Strip<hn::CappedTag<float, kPartialLanes>, 1>::kRoutines;
  } else {
    return with_constant<kMostStripVectors>((columns + kLanes - 1) / kLanes, []<size_t kVectors>() {
      return Strip<Tag, kVectors>::kRoutines;
    });
  }
}

}  // namespace
}  // namespace labbench::kernels
