#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/matrix/number_format.h"

// The number formats of tensor cores, with their infinities and NaNs. A code lies in the low bits.
namespace labbench::kernels::tensor_core {

// A tf32 code is an fp32 word whose low 13 bits are ignored.
enum class Encoding : std::uint8_t { fp32, tf32, bf16, fp16, e4m3, e5m2 };

std::string_view name_of(Encoding encoding);
std::optional<Encoding> encoding_named(std::string_view name);
std::size_t bytes_of(Encoding encoding);

constexpr bool is_fp8(Encoding encoding) {
  return encoding == Encoding::e4m3 || encoding == Encoding::e5m2;
}

constexpr Format fp8_format(Encoding encoding) {
  return encoding == Encoding::e4m3 ? Format::e4m3 : Format::e5m2;
}

struct Decoded {
  double value = 0;
  // As the code states it: all subnormal numbers have that of the smallest normal one.
  int exponent = 0;
};

Decoded decode(Encoding encoding, std::uint32_t code);

// To nearest with ties to even, as a GPU converts: FP8 stops at its largest finite value, and there
// is one NaN. Only fp16 takes a value that is not an fp32 number, and tf32 is not rounded.
std::uint32_t encode(Encoding encoding, double value);

}  // namespace labbench::kernels::tensor_core
