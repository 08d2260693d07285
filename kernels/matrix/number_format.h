#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace labbench::kernels {

// e4m3 and e5m2 are the OCP FP8 formats. Weights in them carry one fp32 scale a row.
enum class Format : std::uint8_t { fp32, bf16, e4m3, e5m2 };
inline constexpr std::size_t kFormats = 4;

constexpr std::size_t bytes_of(Format format) {
  if (format == Format::fp32) return 4;
  return format == Format::bf16 ? 2 : 1;
}

constexpr bool has_row_scale(Format format) { return bytes_of(format) == 1; }

std::string_view name_of(Format format);

// The value of a bf16 or FP8 code. Infinities and NaNs of FP8 are never made, and not decoded.
float decode(Format format, std::uint16_t code);

// The nearest bf16 or FP8 code, with ties to even. FP8 stops at its largest finite value.
std::uint16_t encode(Format format, float value);

// What maps the largest magnitude to an FP8 format's largest value. Finite if all values are.
float scale_for(Format format, std::span<const float> values);

// Writes one code a value, rounded to nearest with ties to even, and returns the row's scale: the
// row is about scale times the codes' values. FP8 maps the largest magnitude to the format's
// largest finite value, and throws std::domain_error on a row that is not finite.
float encode_row(Format format, std::span<const float> row, void* codes);

// Writes E4M3 codes that share one scale, and returns it. A value that is not finite makes the
// scale so, and with it every output that the tensor takes part in.
float quantize_tensor(std::span<const float> values, std::uint8_t* codes);

// The values that FP8 codes with this scale stand for.
void round_scaled(Format format, std::span<const float> values, float scale,
                  std::span<float> rounded);

// The values that a kernel with weights in `format` really multiplies by.
void round_row(Format format, std::span<const float> row, std::span<float> rounded);

}  // namespace labbench::kernels
