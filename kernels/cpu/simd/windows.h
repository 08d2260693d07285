#pragma once

#include "kernels/cpu/simd/tile.h"
#include "kernels/cpu/simd/widen.h"

namespace labbench::kernels {
namespace {

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE WindowRoutine window_for(Format /*format*/, size_t /*vectors*/, size_t /*columns*/) {
  return nullptr;
}

#else

using PlaceTag = hn::RebindToSigned<Tag>;
using Places = hn::Vec<PlaceTag>;

// Lane i gets window[places[i]], of a window of kVectors vectors. Higher bits of a place are
// ignored.
template <size_t kVectors>
HWY_INLINE Vector pick(const float* window, Places places) {
  if constexpr (kVectors == 1) {
    const Places lanes =
        HWY_ARCH_X86 != 0 ? places : hn::And(places, hn::Set(PlaceTag(), kLanes - 1));
    return hn::TableLookupLanes(hn::Load(kTag, window), hn::IndicesFromVec(kTag, lanes));
#if HWY_TARGET == HWY_AVX3
  } else if constexpr (kVectors == 2) {
    return Vector{_mm512_permutex2var_ps(hn::Load(kTag, window).raw, places.raw,
                                         hn::Load(kTag, window + kLanes).raw)};
#endif
  } else {
    constexpr size_t kHalf = kVectors / 2;
    return hn::IfThenElse(
        hn::RebindMask(kTag, hn::TestBit(places, hn::Set(PlaceTag(), kHalf * kLanes))),
        pick<kHalf>(window + kHalf * kLanes, places), pick<kHalf>(window, places));
  }
}

HWY_INLINE Vector weights_at(const float* values) { return hn::Load(kTag, values); }

HWY_INLINE Vector weights_at(const std::uint8_t* codes) {
  const hn::Rebind<std::int16_t, Tag> shorts;
  const auto on_top =
      hn::ShiftLeft<8>(hn::PromoteTo(shorts, hn::LoadU(hn::Rebind<std::uint8_t, Tag>(), codes)));
  return hn::PromoteTo(
      kTag, hn::BitCast(hn::Rebind<hwy::float16_t, Tag>(), as_fp16<Format::e4m3>(shorts, on_top)));
}

template <class Value, size_t kVectors, size_t kColumns>
void window_slice(const WindowJob& job) {
  constexpr size_t kStepsAhead = 512 / kLanes;
  const auto* values = static_cast<const Value*>(job.values);
  const std::uint8_t* places = job.places;
  Tile<kColumns, 1> tile;
  tile.clear();
  for (size_t step = 0; step < job.steps; ++step, values += kLanes, places += kLanes) {
    prefetch(values, 2 * kStepsAhead * kLanes * sizeof(Value));
    prefetch(places, 2 * kStepsAhead * kLanes);
    const Vector weights = weights_at(values);
    const Places lanes =
        hn::PromoteTo(PlaceTag(), hn::LoadU(hn::Rebind<std::uint8_t, Tag>(), places));
    const float* const window = job.x + job.windows[step] * kLanes;
    LABBENCH_UNROLLED
    for (size_t column = 0; column < kColumns; ++column) {
      tile.sums[column][0] = fused(weights, pick<kVectors>(window + column * job.x_stride, lanes),
                                   tile.sums[column][0]);
    }
  }
  tile.store([&](size_t column) { return job.sums + column * kLanes; });
}

HWY_INLINE WindowRoutine window_for(Format format, size_t vectors, size_t columns) {
  return with_constant<3>(vectors == 4 ? 3 : vectors, [&]<size_t kIndex>() {
    constexpr size_t kVectors = 1 << (kIndex - 1);
    return with_constant<kMostWindowColumns>(columns, [&]<size_t kColumns>() -> WindowRoutine {
      return format == Format::fp32 ? window_slice<float, kVectors, kColumns>
                                    : window_slice<std::uint8_t, kVectors, kColumns>;
    });
  });
}

#endif

}  // namespace
}  // namespace labbench::kernels
