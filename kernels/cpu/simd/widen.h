#pragma once

#include "kernels/cpu/simd/vector.h"

namespace labbench::kernels {
namespace {

constexpr size_t kGroupCodes = kGroupVectors * kLanes;

// FP8 goes by way of fp16, whose conversion takes subnormals at full speed. Shifting straight
// into fp32 would make subnormal operands, which cost Intel cores a microcode assist.
template <Format kFormat, class Shorts>
HWY_INLINE auto as_fp16(Shorts shorts, hn::Vec<Shorts> code_on_top) {
  if constexpr (kFormat == Format::e5m2) {
    return hn::And(code_on_top, hn::Set(shorts, ~0x00FF));
  } else {
    return hn::And(hn::ShiftRight<1>(code_on_top), hn::Set(shorts, ~0x407F));
  }
}

// Turns one group of codes into vectors of fp32, each when it is asked for, so that a tile does
// not have to hold them all. E4M3 comes out divided by kE4m3Shortfall.
template <Format kFormat>
class Group {
 public:
  static constexpr size_t kBytes = kGroupCodes * bytes_of(kFormat);

  HWY_INLINE explicit Group(const std::byte* codes) : codes_(codes) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (has_row_scale(kFormat)) stage_as_fp16();
#endif
  }

  HWY_INLINE Vector operator[](size_t index) const {
    if constexpr (kFormat == Format::fp32) {
      return hn::LoadU(kTag, reinterpret_cast<const float*>(codes_) + index * kLanes);
    } else {
      return widened(index);
    }
  }

 private:
  const std::byte* codes_;

#if HWY_TARGET == HWY_SCALAR
  [[nodiscard]] HWY_INLINE Vector widened(size_t index) const {
    using Code = hwy::UnsignedFromSize<bytes_of(kFormat)>;
    const Code code = reinterpret_cast<const Code*>(codes_)[index % 2 * 2 + index / 2];
    return hn::Set(kTag, decode(kFormat, code) / (kFormat == Format::e4m3 ? kE4m3Shortfall : 1));
  }
#else
  HWY_INLINE void stage_as_fp16() {
    const hn::Repartition<std::int16_t, Tag> shorts;
    const auto pairs = hn::LoadU(shorts, reinterpret_cast<const std::int16_t*>(codes_));
    hn::Store(as_fp16<kFormat>(shorts, hn::ShiftLeft<8>(pairs)), shorts, staged_);
    hn::Store(as_fp16<kFormat>(shorts, pairs), shorts, staged_ + 2 * kLanes);
#if HWY_ARCH_X86
    // Converting from memory spares the shuffle unit, which the conversions keep busy.
    asm("" : "+m"(staged_));
#endif
  }

  [[nodiscard]] HWY_INLINE Vector widened(size_t index) const {
    if constexpr (kFormat == Format::bf16) {
      const hn::RebindToUnsigned<Tag> words;
      const auto pairs =
          hn::LoadU(words, reinterpret_cast<const std::uint32_t*>(codes_) + index % 2 * kLanes);
      return hn::BitCast(
          kTag, index < 2 ? hn::ShiftLeft<16>(pairs) : hn::And(pairs, hn::Set(words, 0xFFFF0000)));
    } else {
      const auto bits = hn::Load(hn::Rebind<std::int16_t, Tag>(), staged_ + index * kLanes);
      return hn::PromoteTo(kTag, hn::BitCast(hn::Rebind<hwy::float16_t, Tag>(), bits));
    }
  }

  HWY_ALIGN std::int16_t staged_[kGroupCodes];
#endif
};

template <Format kFormat>
void widen(const std::byte* codes, float* values, size_t count) {
  for (size_t at = 0; at < count; at += kGroupCodes, codes += Group<kFormat>::kBytes) {
    const Group<kFormat> group(codes);
    LABBENCH_UNROLLED
    for (size_t index = 0; index < kGroupVectors; ++index) {
      hn::StoreU(group[index], kTag, values + at + index * kLanes);
    }
  }
}

}  // namespace
}  // namespace labbench::kernels
