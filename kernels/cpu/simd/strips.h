#pragma once

#include <type_traits>
#include "kernels/cpu/simd/tile.h"

namespace labbench::kernels {
namespace {

// The sums of eight rows at batch 1, one in each lane. A step then needs one load for each X and
// few for the weights, where scalar chains would need two for each.
struct RowsInLanes {
  using Quad = hn::CappedTag<float, 4>;
  static constexpr size_t kStep = hn::MaxLanes(Quad());
  static constexpr size_t kRows = 8;
  hn::Vec<Quad> sums[kRows / kStep];

  template <class Value>
  HWY_INLINE static auto gather(size_t part, const Value& value_of) {
    auto lanes = hn::Set(Quad(), value_of(part * kStep));
    LABBENCH_UNROLLED
    for (size_t lane = 1; lane < kStep; ++lane)
      lanes = hn::InsertLane(lanes, lane, value_of(part * kStep + lane));
    return lanes;
  }

  template <class Update>
  HWY_INLINE void update(const Update& new_sums) {
    LABBENCH_UNROLLED
    for (size_t part = 0; part < kRows / kStep; ++part) sums[part] = new_sums(part);
  }

  HWY_INLINE void clear() {
    update([](size_t) { return hn::Zero(Quad()); });
  }

  template <class Address>
  HWY_INLINE void load(const Address& address_of) {
    update([&](size_t part) { return gather(part, [&](size_t row) { return *address_of(row); }); });
  }

  template <class Scale>
  HWY_INLINE void scale(const Scale& scale_of) {
    update([&](size_t part) { return hn::Mul(sums[part], gather(part, scale_of)); });
  }

  template <class Address>
  HWY_INLINE void store(const Address& address_of) const {
    LABBENCH_UNROLLED
    for (size_t row = 0; row < kRows; ++row)
      *address_of(row) = hn::ExtractLane(sums[row / kStep], row % kStep);
  }
};

// Sparse weights times a strip of X that is kVectors vectors of type D wide.
template <class D, size_t kVectors, bool kBundles>
struct Strip {
  static constexpr size_t kWidth = kVectors * hn::MaxLanes(D());
  // Two FMA units with a latency of four need eight chains in flight, and do better with more.
  static constexpr size_t kChains = kHas32Registers || kVectors == 1 ? 14 : 7;
  static constexpr size_t kRows =
      kBundles ? kBundleRows : smaller(8, (kChains + kVectors - 1) / kVectors);
  static constexpr size_t kColumnsAStep = kBundles ? 1 : kRows;
  // Loads are what limits the loop, so one of them fetches four columns.
  static constexpr size_t kStepsAtOnce = kBundles || kColumnsAStep % 4 == 0 ? 1
                                         : kColumnsAStep % 2 == 0           ? 2
                                                                            : 4;
  static constexpr bool kInLanes = kWidth == 1 && kLanes > 1;
  using Sums = std::conditional_t<kInLanes, RowsInLanes, Tile<kRows, kVectors, D>>;

  // An indexed address would split each multiply-add in two on Intel cores.
  HWY_INLINE static const float* row_of(const float* x, size_t stride, size_t column) {
    const float* row = x + column * stride;
    if constexpr (kVectors > 1) asm("" : "+r"(row));
    return row;
  }

  HWY_INLINE static void prefetch_rows(const float* base, size_t stride,
                                       const std::uint16_t* rows) {
    if constexpr (kWidth * sizeof(float) >= kCacheLine) {
      Tile<kRows, kWidth * sizeof(float) / kCacheLine>::for_each([&](size_t row, size_t line) {
        prefetch(base, rows[row] * stride * sizeof(float) + line * kCacheLine);
      });
    }
  }

  // kPacked: the strip's rows are contiguous, which saves a multiplication for each weight.
  template <size_t kSteps, bool kPacked, class Value>
  HWY_INLINE static void advance(Sums& tile, const BlockJob& job, const std::uint16_t*& columns,
                                 const Value*& values) {
    constexpr size_t kCount = kSteps * kColumnsAStep;
    const auto weight = [&](size_t at) -> float {
      if constexpr (sizeof(Value) == 1) return job.code_values[values[at]];
      return values[at];
    };
    const auto x_of = [&](size_t at) {
      std::uint64_t four = 0;
      if constexpr (kCount % 4 == 0) __builtin_memcpy(&four, columns + at / 4 * 4, sizeof four);
      return row_of(job.strip.x, kPacked ? kWidth : job.strip.x_stride,
                    kCount % 4 == 0 ? four >> at % 4 * 16 & 0xFFFF : columns[at]);
    };
    if constexpr (kBundles) {
      tile.add_to_all(weight, x_of(0));
    } else if constexpr (kInLanes) {
      tile.update([&](size_t part) {
        const auto x = tile.gather(part, [&](size_t row) { return *x_of(row); });
        if constexpr (sizeof(Value) == 1) {
          return fused(tile.gather(part, weight), x, tile.sums[part]);
        } else {
          return fused(hn::LoadU(RowsInLanes::Quad(), values + 4 * part), x, tile.sums[part]);
        }
      });
    } else {
      LABBENCH_UNROLLED
      for (size_t at = 0; at < kCount; ++at) tile.add(at % kRows, weight(at), x_of(at));
    }
    columns += kCount;
    values += kSteps * kRows;
  }

  template <class Value, bool kPacked>
  HWY_NOINLINE static void block_of(const BlockJob& shared_job) {
    constexpr size_t kHeader = 1 + kRows;
    constexpr size_t kGroupsAhead = kRows > 2 ? 1 : 2;
    constexpr size_t kBytesAhead = 1024;
    constexpr bool kIsWide = kVectors >= 4 && !kBundles;
    const BlockJob job = shared_job;  // or each store would make the compiler load it again
    const std::uint16_t* header = job.headers;
    const std::uint16_t* columns = job.columns;
    const auto* values = static_cast<const Value*>(job.values);
    Prefetcher prefetcher(job.upcoming, kRows * job.groups);
    for (size_t group = job.groups; group > 0; --group, header += kHeader) {
      const std::uint16_t* const rows = header + 1;
      Sums tile;
      if (job.earlier == nullptr) {
        tile.clear();
      } else {
        prefetch_rows(job.earlier, kWidth, rows + kGroupsAhead * kHeader);
        tile.load([&](size_t row) { return job.earlier + rows[row] * kWidth; });
      }
      if (job.strip.y != job.earlier)
        prefetch_rows(job.strip.y, job.strip.y_stride, rows + kGroupsAhead * kHeader);
      for (size_t row = 0; row < kRows && kVectors > 1; ++row, prefetcher.advance())
        prefetcher.touch_for_l2();
      // With wide strips the weights go by slowly, and every load in the inner loop counts.
      for (size_t at = 0; kIsWide && at < header[0] * kRows; at += kCacheLine / sizeof(float)) {
        prefetch(values + at, 2 * kBytesAhead);
        prefetch(columns + at / kRows * kColumnsAStep, kBytesAhead);
      }
      for (size_t left = header[0] / kStepsAtOnce; left > 0; --left) {
        if constexpr (!kIsWide) {
          prefetch(values, 2 * kBytesAhead);
          prefetch(columns, kBytesAhead);
        }
        advance<kStepsAtOnce, kPacked>(tile, job, columns, values);
      }
      for (size_t left = header[0] % kStepsAtOnce; left > 0; --left)
        advance<1, kPacked>(tile, job, columns, values);
      if (job.scales != nullptr) tile.scale([&](size_t row) { return job.scales[rows[row]]; });
      tile.store([&](size_t row) { return job.strip.y + rows[row] * job.strip.y_stride; });
    }
  }

  template <class Value>
  static void block(const BlockJob& job) {
    (job.strip.x_stride == kWidth ? block_of<Value, true> : block_of<Value, false>)(job);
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
      tile.add(row, job.values[at], row_of(job.strip.x, job.strip.x_stride, job.columns[at]));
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
    tile.store([&](size_t row) { return job.strip.y + (first_row + row) * job.strip.y_stride; });
  }

  static void csr(const CsrJob& job) {
    constexpr size_t kGroup = smaller(kRows, 4);
    size_t row = 0;
    for (; row + kGroup <= job.rows; row += kGroup) csr_rows<kGroup>(job, row);
    if constexpr (kGroup > 1) {
      for (; row < job.rows; ++row) csr_rows<1>(job, row);
    }
  }

  static constexpr StripRoutines routines() {
    StripRoutines all{kWidth, kRows, block<float>, block<std::uint8_t>};
    if constexpr (!kBundles) all.csr = csr;
    return all;
  }
};

template <bool kBundles, size_t kPartialLanes = kBundles ? kLanes : 1>
StripRoutines strip_for(size_t columns) {
  if constexpr (kPartialLanes < kLanes) {
    if (columns > kPartialLanes) return strip_for<kBundles, 2 * kPartialLanes>(columns);
    return Strip<hn::CappedTag<float, kPartialLanes>, 1, kBundles>::routines();
  } else {
    constexpr size_t kMostVectors = !kBundles ? kMostStripVectors : kHas32Registers ? 4 : 3;
    return with_constant<kMostVectors>((columns + kLanes - 1) / kLanes, []<size_t kVectors>() {
      return Strip<Tag, kVectors, kBundles>::routines();
    });
  }
}

}  // namespace
}  // namespace labbench::kernels
