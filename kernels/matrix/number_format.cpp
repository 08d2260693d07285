#include "kernels/matrix/number_format.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <vector>

namespace labbench::kernels {
namespace {

constexpr std::int32_t kMagnitude = 0x7FFFFFFF;
constexpr std::int32_t kInfinity = 0x7F800000;

constexpr std::int32_t bits_of(float value) { return std::bit_cast<std::int32_t>(value); }
constexpr float power_of_two(int exponent) { return std::bit_cast<float>((exponent + 127) << 23); }

constexpr std::int32_t shift_to_nearest_even(std::int32_t value, int bits) {
  return (value + (1 << (bits - 1)) - 1 + ((value >> bits) & 1)) >> bits;
}

// Free of branches, so that a row's loop is vectorised.
template <int kMantissaBits, int kBias, int kLargest>
struct Fp8 {
  static constexpr int kDropped = 23 - kMantissaBits;
  static constexpr std::int32_t kRebias = (127 - kBias) << 23;
  static constexpr int kSubnormalExponent = 1 - kBias - kMantissaBits;

  static std::uint8_t encode(float value) {
    const std::int32_t magnitude = std::min(bits_of(value) & kMagnitude, bits_of(kLargest));
    // Adding this leaves the count of subnormal steps, rounded, in the low bits.
    constexpr float kAligner = power_of_two(23 + kSubnormalExponent);
    const std::int32_t subnormal =
        bits_of(std::bit_cast<float>(magnitude) + kAligner) - bits_of(kAligner);
    const std::int32_t normal = shift_to_nearest_even(magnitude - kRebias, kDropped);
    const std::int32_t is_small = (magnitude - bits_of(power_of_two(1 - kBias))) >> 31;
    return static_cast<std::uint8_t>((subnormal & is_small) | (normal & ~is_small) |
                                     ((bits_of(value) >> 24) & 0x80));
  }

  static constexpr std::array<float, 256> kValues = [] {
    std::array<float, 256> values{};
    for (int code = 0; code < 128; ++code) {
      values[code] = code >> kMantissaBits == 0
                         ? static_cast<float>(code) * power_of_two(kSubnormalExponent)
                         : std::bit_cast<float>((code << kDropped) + kRebias);
      values[code + 128] = -values[code];
    }
    return values;
  }();

  static float scale_for(std::span<const float> values) {
    std::int32_t largest = 0;
    for (const float value : values) largest = std::max(largest, bits_of(value) & kMagnitude);
    return std::max(std::bit_cast<float>(largest) / kLargest, std::numeric_limits<float>::min());
  }

  static void encode_scaled(std::span<const float> values, float scale,
                            std::uint8_t* __restrict codes) {
    for (std::size_t at = 0; at < values.size(); ++at) codes[at] = encode(values[at] / scale);
  }
};

using E4m3 = Fp8<3, 7, 448>;
using E5m2 = Fp8<2, 15, 57344>;

std::uint16_t encode_bf16(float value) {
  const std::int32_t magnitude = bits_of(value) & kMagnitude;
  const std::int32_t rounded = shift_to_nearest_even(std::min(magnitude, kInfinity), 16);
  const std::int32_t quiet_nan = magnitude > kInfinity ? 0x40 : 0;
  return static_cast<std::uint16_t>(rounded | quiet_nan | ((bits_of(value) >> 16) & 0x8000));
}

void encode_scaled(Format format, std::span<const float> values, float scale, std::uint8_t* codes) {
  (format == Format::e4m3 ? E4m3::encode_scaled : E5m2::encode_scaled)(values, scale, codes);
}

float finite_scale_for(Format format, std::span<const float> row) {
  const float scale = scale_for(format, row);
  if (!std::isfinite(scale)) throw std::domain_error("FP8 weights must be finite");
  return scale;
}

}  // namespace

std::string_view name_of(Format format) {
  constexpr std::array<std::string_view, kFormats> kNames{"fp32", "bf16", "e4m3", "e5m2"};
  return kNames.at(static_cast<std::size_t>(format));
}

float decode(Format format, std::uint16_t code) {
  if (format == Format::bf16) return std::bit_cast<float>(std::uint32_t{code} << 16);
  return (format == Format::e4m3 ? E4m3::kValues : E5m2::kValues)[code & 0xFF];
}

std::uint16_t encode(Format format, float value) {
  if (format == Format::bf16) return encode_bf16(value);
  return format == Format::e4m3 ? E4m3::encode(value) : E5m2::encode(value);
}

float scale_for(Format format, std::span<const float> values) {
  return format == Format::e4m3 ? E4m3::scale_for(values) : E5m2::scale_for(values);
}

float encode_row(Format format, std::span<const float> row, void* codes) {
  if (has_row_scale(format)) {
    const float scale = finite_scale_for(format, row);
    encode_scaled(format, row, scale, static_cast<std::uint8_t*>(codes));
    return scale;
  }
  if (format == Format::fp32) {
    std::memcpy(codes, row.data(), row.size_bytes());
  } else {
    std::ranges::transform(row, static_cast<std::uint16_t*>(codes), encode_bf16);
  }
  return 1;
}

float quantize_tensor(std::span<const float> values, std::uint8_t* codes) {
  const float scale = scale_for(Format::e4m3, values);
  encode_scaled(Format::e4m3, values, scale, codes);
  return scale;
}

void round_scaled(Format format, std::span<const float> values, float scale,
                  std::span<float> rounded) {
  std::vector<std::uint8_t> codes(values.size());
  encode_scaled(format, values, scale, codes.data());
  std::ranges::transform(codes, rounded.begin(),
                         [&](std::uint8_t code) { return scale * decode(format, code); });
}

void round_row(Format format, std::span<const float> row, std::span<float> rounded) {
  if (format == Format::fp32) {
    std::ranges::copy(row, rounded.begin());
  } else if (format == Format::bf16) {
    std::ranges::transform(row, rounded.begin(),
                           [](float value) { return decode(Format::bf16, encode_bf16(value)); });
  } else {
    round_scaled(format, row, finite_scale_for(format, row), rounded);
  }
}

}  // namespace labbench::kernels
