#include "kernels/matrix/number_format.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace labbench::kernels {
namespace {

struct Fp8Facts {
  Format format;
  std::uint8_t largest_code;
  float largest;
  float smallest;
};

constexpr std::array kFp8{Fp8Facts{Format::e4m3, 0x7E, 448, 0x1p-9F},
                          Fp8Facts{Format::e5m2, 0x7B, 57344, 0x1p-16F}};

// Beside the format's largest value, the row's scale is 1.
int code_of(const Fp8Facts& facts, float value) {
  std::array<std::uint8_t, 2> codes{};
  EXPECT_EQ(encode_row(facts.format, std::array{value, facts.largest}, codes.data()), 1);
  return codes[0];
}

std::uint16_t bf16_of(std::uint32_t bits) {
  std::uint16_t code = 0;
  encode_row(Format::bf16, std::array{std::bit_cast<float>(bits)}, &code);
  return code;
}

TEST(NumberFormat, Fp8HasTheRangeOfItsStandard) {
  for (const Fp8Facts& facts : kFp8) {
    EXPECT_EQ(decode(facts.format, facts.largest_code), facts.largest);
    EXPECT_EQ(decode(facts.format, 1), facts.smallest);
    EXPECT_EQ(decode(facts.format, 0x81), -facts.smallest);
  }
  EXPECT_EQ(decode(Format::e4m3, 0x38), 1);
  EXPECT_EQ(decode(Format::e5m2, 0x3C), 1);
}

TEST(NumberFormat, Fp8RoundsToNearestWithTiesToEvenBetweenEveryTwoCodes) {
  for (const Fp8Facts& facts : kFp8) {
    for (int code = 0; code < facts.largest_code; ++code) {
      const float low = decode(facts.format, code);
      const float middle = (low + decode(facts.format, code + 1)) / 2;
      EXPECT_EQ(code_of(facts, low), code);
      EXPECT_EQ(code_of(facts, std::nextafter(middle, 0.F)), code);
      EXPECT_EQ(code_of(facts, middle), code + code % 2);
      EXPECT_EQ(code_of(facts, -std::nextafter(middle, 1e9F)), (code + 1) | 0x80);
    }
  }
}

TEST(NumberFormat, Fp8ScalesARowToItsLargestMagnitude) {
  std::array<float, 3> rounded{};
  round_row(Format::e4m3, std::array{-7.F, 3.5F, 0.F}, rounded);
  EXPECT_EQ(rounded, (std::array{-7.F, 3.5F, 0.F}));
  round_row(Format::e4m3, std::array{0.F, 0.F, 0.F}, rounded);
  EXPECT_EQ(rounded, (std::array{0.F, 0.F, 0.F}));
}

TEST(NumberFormat, Fp8RefusesWeightsThatAreNotFinite) {
  std::uint8_t code = 0;
  for (const float value : {std::nanf(""), -std::numeric_limits<float>::infinity()}) {
    EXPECT_THROW(encode_row(Format::e4m3, std::array{value}, &code), std::domain_error);
  }
}

TEST(NumberFormat, Bf16RoundsTiesToEvenAndKeepsNan) {
  EXPECT_EQ(bf16_of(0x3F808000), 0x3F80);
  EXPECT_EQ(bf16_of(0x3F808001), 0x3F81);
  EXPECT_EQ(bf16_of(0xBF818000), 0xBF82);
  EXPECT_TRUE(std::isnan(decode(Format::bf16, bf16_of(0x7F800001))));
}

}  // namespace
}  // namespace labbench::kernels
