#include "kernels/matrix/generate.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "tests/support/reference.h"

namespace labbench::kernels {
namespace {

using Kind = Pattern::Kind;

std::ptrdiff_t zeros_in(std::span<const float> values) { return std::ranges::count(values, 0.F); }

TEST(Generate, RandomSparsityIsExact) {
  std::vector<float> weights(5000);
  EXPECT_EQ(generate_weights({50, 100, 0.87}, weights), 650);
  EXPECT_EQ(zeros_in(weights), 4350);
  EXPECT_NEAR(zeros_in(std::span(weights).first(2500)), 2175, 60);
  EXPECT_EQ(generate_weights({50, 100, 0}, weights), 5000);
}

TEST(Generate, TwoOfFourKeepsTwoOfEveryFourInARow) {
  const test::Inputs inputs({7, 18, 0.5, {Kind::n_of_m, 2, 4}}, 1);
  for (std::size_t row = 0; row < 7; ++row) {
    for (std::size_t column = 0; column < 16; column += 4) {
      EXPECT_EQ(zeros_in(inputs.view().row(row).subspan(column, 4)), 2);
    }
  }
}

TEST(Generate, BlocksAreAllZeroOrAllKept) {
  const test::Inputs inputs({8, 40, 0.75, {Kind::block, 2, 8}}, 1);
  EXPECT_EQ(zeros_in(inputs.weights), 240);
  for (std::size_t row = 0; row < 8; ++row) {
    for (std::size_t column = 0; column < 40; ++column) {
      EXPECT_EQ(inputs.view().row(row)[column] == 0,
                inputs.view().row(row / 2 * 2)[column / 8 * 8] == 0);
    }
  }
}

TEST(Generate, RowsAreAllZeroOrAllKept) {
  const test::Inputs inputs({10, 9, 0.3, {Kind::rows}}, 1);
  EXPECT_EQ(zeros_in(inputs.weights), 27);
  for (std::size_t row = 0; row < 10; ++row) EXPECT_EQ(zeros_in(inputs.view().row(row)) % 9, 0);
}

TEST(Generate, ActivationsHaveZeroMeanAndFullMantissasAndChangeWithTheCall) {
  std::vector<float> first(100'001);
  std::vector<float> second(first.size());
  generate_activations(1, 0, first);
  generate_activations(1, 1, second);
  double sum = 0;
  int odd = 0;
  int same = 0;
  for (std::size_t at = 0; at < first.size(); ++at) {
    sum += first[at];
    odd += std::bit_cast<int>(first[at]) & 1;
    same += static_cast<int>(first[at] == second[at]);
  }
  EXPECT_NEAR(sum / 1e5, 0, 0.01);
  EXPECT_NEAR(odd, 50'000, 2000);
  EXPECT_EQ(same, 0);
  EXPECT_NE(first.back(), 0);
}

}  // namespace
}  // namespace labbench::kernels
