#include "agent/workloads/gemm/checker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "agent/protocol/failure.h"
#include "tests/support/reference.h"

namespace labbench::agent::gemm {
namespace {

using kernels::Format;

bool passes(const test::Inputs& inputs, const std::vector<float>& y, Format format = Format::fp32) {
  try {
    Checker({inputs.view(), format}, inputs.recipe.seed).check(inputs.x, y);
    return true;
  } catch (const RunFailure& failure) {
    EXPECT_EQ(failure.reason, Reason::wrong_result);
    return false;
  }
}

std::vector<float> product_in(Format format, test::Inputs inputs) {
  const std::size_t columns = inputs.recipe.columns;
  for (std::size_t row = 0; row < inputs.recipe.rows; ++row) {
    const auto values = std::span(inputs.weights).subspan(row * columns, columns);
    round_row(format, std::vector(values.begin(), values.end()), values);
  }
  return test::scalar_gemm(inputs.view(), inputs.x);
}

// Backwards, and rounding each product: an honest kernel that shares nothing with ours.
std::vector<float> unfused_product(const test::Inputs& inputs, std::size_t batch) {
  std::vector<float> y(inputs.recipe.rows * batch);
  for (std::size_t at = 0; at < y.size(); ++at) {
    for (std::size_t k = inputs.recipe.columns; k-- > 0;) {
      y[at] += inputs.view().row(at / batch)[k] * inputs.x[k * batch + at % batch];
    }
  }
  return y;
}

TEST(Checker, PassesHonestKernelsOnRandomProblems) {
  kernels::Random random(1, 0);
  for (int problem = 0; problem < 1000; ++problem) {
    const std::size_t batch = test::random_extent(random, 12);
    const test::Inputs inputs(test::random_recipe(random, 40, 600), batch);
    const auto format = static_cast<Format>(problem % kernels::kFormats);
    EXPECT_TRUE(passes(inputs, unfused_product(inputs, batch))) << problem;
    EXPECT_TRUE(passes(inputs, product_in(format, inputs), format)) << problem;
  }
}

TEST(Checker, CatchesAnyOneOutputThatIsOffByAHundredthOfTheRms) {
  const test::Inputs inputs({2000, 512, 0.5}, 3);
  const std::vector<float> right = product_in(Format::fp32, inputs);
  const float rms = std::sqrt(256.F) / 3;
  for (const std::size_t at : {0, 1234, 5999}) {
    std::vector<float> y = right;
    y[at] += rms / 100;
    EXPECT_FALSE(passes(inputs, y)) << at;
  }
}

TEST(Checker, CatchesZerosNansAndSwappedRows) {
  const test::Inputs inputs({64, 64}, 1);
  std::vector<float> y = product_in(Format::fp32, inputs);
  std::swap(y[3], y[4]);
  EXPECT_FALSE(passes(inputs, y));
  std::swap(y[3], y[4]);
  y[63] = std::nanf("");
  EXPECT_FALSE(passes(inputs, y));
  EXPECT_FALSE(passes(inputs, std::vector<float>(64)));
}

TEST(Checker, AnEmptyRowMustGiveZero) {
  const test::Inputs inputs({20, 16, 0.5, {kernels::Pattern::Kind::rows}}, 2);
  std::vector<float> y = product_in(Format::fp32, inputs);
  EXPECT_TRUE(passes(inputs, y));
  *std::ranges::find(y, 0.F) = 1e-12F;
  EXPECT_FALSE(passes(inputs, y));
}

TEST(Checker, HoldsEachFormatToItsOwnRoundedWeights) {
  const test::Inputs inputs({300, 1024}, 2);
  for (const Format computed : {Format::fp32, Format::bf16, Format::e4m3, Format::e5m2}) {
    const std::vector<float> y = product_in(computed, inputs);
    for (const Format declared : {Format::fp32, Format::bf16, Format::e4m3, Format::e5m2}) {
      EXPECT_EQ(passes(inputs, y, declared), computed == declared);
    }
  }
}

TEST(Checker, ReportsTheFormatsLossApartFromTheKernelsError) {
  const test::Inputs inputs({300, 1024}, 16);
  const Accuracy sums = Checker({inputs.view(), Format::e4m3}, 1)
                            .accuracy(inputs.x, product_in(Format::e4m3, inputs), 1);
  EXPECT_GT(sums.error, 0);
  EXPECT_LT(std::sqrt(sums.error / sums.reference), 2e-6);
  EXPECT_NEAR(std::sqrt(sums.format_error / sums.fp32_reference), 0.025, 0.005);
}

TEST(OutputHash, ReadsMinusZeroAsZero) {
  EXPECT_EQ(output_sha256(std::vector{-0.F}),
            "df3f619804a92fdb4057192dc43dd748ea778adc52bc498ce80524c014b81119");  // four zero bytes
}

}  // namespace
}  // namespace labbench::agent::gemm
