#include "kernels/tensor_core/encoding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace labbench::kernels::tensor_core {
namespace {

struct Layout {
  std::string_view name;
  int exponent_bits;
  int fraction_bits;
  int ignored_bits = 0;

  [[nodiscard]] int sign_bit() const { return exponent_bits + fraction_bits + ignored_bits; }
};

constexpr std::array<Layout, 6> kLayouts{{{"fp32", 8, 23},
                                          {"tf32", 8, 10, 13},
                                          {"bf16", 8, 7},
                                          {"fp16", 5, 10},
                                          {"e4m3", 4, 3},
                                          {"e5m2", 5, 2}}};

const Layout& layout_of(Encoding encoding) {
  return kLayouts.at(static_cast<std::size_t>(encoding));
}

// From a double, because a block's sum must be rounded only once.
std::uint32_t encode_fp16(double value) {
  constexpr std::uint32_t kInfinity = 0x7C00;
  const double magnitude = std::min(std::abs(value), 0x1p16);
  const int exponent = std::ilogb(std::max(magnitude, 0x1p-14));
  // The leading one, and any carry out of it, adds to the exponent field.
  const auto steps =
      static_cast<std::uint32_t>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return std::min((static_cast<std::uint32_t>(exponent + 14) << 10) + steps, kInfinity) |
         (std::signbit(value) ? 0x8000 : 0);
}

}  // namespace

std::string_view name_of(Encoding encoding) { return layout_of(encoding).name; }

std::optional<Encoding> encoding_named(std::string_view name) {
  const auto* found = std::ranges::find(kLayouts, name, &Layout::name);
  if (found == kLayouts.end()) return std::nullopt;
  return static_cast<Encoding>(found - kLayouts.begin());
}

std::size_t bytes_of(Encoding encoding) { return (layout_of(encoding).sign_bit() + 1) / 8; }

Decoded decode(Encoding encoding, std::uint32_t code) {
  const Layout& layout = layout_of(encoding);
  const std::uint32_t one = 1U << layout.fraction_bits;
  const int top_field = (1 << layout.exponent_bits) - 1;
  const std::uint32_t fraction = (code >> layout.ignored_bits) % one;
  const int field = static_cast<int>((code >> layout.ignored_bits) / one) & top_field;
  const int exponent = std::max(field, 1) - top_field / 2;
  double magnitude = std::ldexp(fraction + (field > 0 ? one : 0), exponent - layout.fraction_bits);
  // E4M3 gives up only its last code.
  if (field == top_field && (encoding != Encoding::e4m3 || fraction == one - 1)) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity()
                              : std::numeric_limits<double>::quiet_NaN();
  }
  return {(code >> layout.sign_bit() & 1) != 0 ? -magnitude : magnitude, exponent};
}

std::uint32_t encode(Encoding encoding, double value) {
  if (std::isnan(value)) return (1U << layout_of(encoding).sign_bit()) - 1;
  if (encoding == Encoding::fp16) return encode_fp16(value);
  const auto single = static_cast<float>(value);
  if (is_fp8(encoding)) return kernels::encode(fp8_format(encoding), single);
  if (encoding == Encoding::bf16) return kernels::encode(Format::bf16, single);
  return std::bit_cast<std::uint32_t>(single);
}

}  // namespace labbench::kernels::tensor_core
