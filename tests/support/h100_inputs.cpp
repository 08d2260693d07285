#include "tests/support/h100_inputs.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace labbench::test {
namespace {

using namespace kernels::tensor_core;
using Word = std::uint32_t;

Word mix(Word x) {
  x = (x ^ x >> 16) * 0x7feb352d;
  x = (x ^ x >> 15) * 0x2c1b3c6d;
  return x ^ x >> 16;
}

// Picks codes as a normal distribution with deviation 40 would round to them.
class Normal40 {
 public:
  explicit Normal40(Encoding encoding) {
    for (int at = -128; at < 128; ++at) {
      const auto code = static_cast<std::uint8_t>(at < 0 ? 127 - at : at);
      if (std::isfinite(decode(encoding, code).value)) codes_.push_back(code);
    }
    for (std::size_t at = 1; at < codes_.size(); ++at) {
      const double middle =
          (decode(encoding, codes_[at - 1]).value + decode(encoding, codes_[at]).value) / 2;
      thresholds_.push_back(static_cast<Word>(
          std::min(0x1p32 - 1, 0x1p31 * (1 + std::erf(middle / (40 * std::numbers::sqrt2))))));
    }
  }

  [[nodiscard]] std::uint8_t pick(Word word) const {
    return codes_[std::ranges::upper_bound(thresholds_, word) - thresholds_.begin()];
  }

 private:
  std::vector<std::uint8_t> codes_;
  std::vector<Word> thresholds_;
};

}  // namespace

std::vector<std::uint8_t> H100Inputs::codes(Word side, Encoding encoding, Word rows) const {
  const auto hash = [&](Word t, Word row, Word j) {
    const Word key = mix(mix(seed * 0x01000193 + side * 0x9e37 + t * 0x3c6ef + 0x3c6ef372));
    return mix(mix(row ^ key) + j * 0x297a2d39 + t * 0x632be5ab);
  };
  const auto code_of = [&](Word word, int exponent, bool negated) {
    const double size = std::ldexp(1 + word % 4 / 4.0, exponent);
    return encode(encoding, (word >> 31 != 0) != negated ? -size : size);
  };
  const auto mirrored = [&](Word row, Word k) {
    const Word tile = k / 64;
    const bool is_large = tile / splits < std::max(1U, depth / 64 / splits / 2) &&
                          (tile % splits == 0 || tile % splits == splits - 1);
    const bool is_copy = is_large && tile % splits == splits - 1;
    const Word j = is_copy ? k - 64 * (splits - 1) : k;
    const Word choice = hash(3, row, j);
    return code_of(hash(4, row, j),
                   is_large ? 2 + static_cast<int>(choice % 3) : static_cast<int>(choice % 4) - 6,
                   is_copy && side == 1);
  };
  const Normal40 normal(encoding);
  const char first_letter = kind.at(0);
  std::vector<std::uint8_t> all;
  for (Word row = 0; row < rows; ++row) {
    for (Word k = 0; k < depth; ++k) {
      all.push_back(
          first_letter == 'n' ? normal.pick(hash(0, row, k))
          : first_letter == 't'
              ? code_of(hash(2, row, k), static_cast<int>(hash(1, row, k / 64) % 12) - 6, false)
              : mirrored(row, k));
    }
  }
  return all;
}

}  // namespace labbench::test
