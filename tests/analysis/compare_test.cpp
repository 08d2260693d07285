#include <algorithm>

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "analysis/compare/comparison.h"
#include "analysis/series.h"

namespace labbench {
namespace {

TEST(Contrast, MatchesTextbookValues) {
  const std::vector<double> differences{1.2, 2.4, 1.3, 1.3, 0,
                                        1.0, 1.8, 0.8, 4.6, 1.4};  // Student's own
  EXPECT_NEAR(paired_contrast(differences).p_value(), 0.002833, 1e-6);
  const Contrast welch =
      unpaired_contrast(std::vector{1.0, 2.0, 3.0}, std::vector{2.0, 4.0, 6.0, 8.0});
  EXPECT_NEAR(welch.standard_error.value(), std::sqrt(2.0), 1e-12);
  EXPECT_NEAR(welch.degrees_of_freedom, 4 / (1.0 / 18 + 25.0 / 27), 1e-12);
  EXPECT_EQ(q_values(std::vector{0.04, 0.001, 0.03, 1.0}),
            (std::vector{0.04 * 4 / 3, 0.004, 0.04 * 4 / 3, 1.0}));
}

TEST(Verdict, NeedsBothEvidenceAndSize) {
  EXPECT_EQ(verdict_of({1.03, 0.01}, 0.001, 0.02), Verdict::faster);
  EXPECT_EQ(verdict_of({1 / 1.03, 0.01}, 0.001, 0.02), Verdict::slower);
  EXPECT_EQ(verdict_of({1.03, 0.025}, 0.02, 0.02), Verdict::unresolved);
  EXPECT_EQ(verdict_of({1.01, 0.001}, 1e-9, 0.02), Verdict::same);
  EXPECT_EQ(verdict_of({1.015, 0.01}, 0.001, 0.02), Verdict::unresolved);
  EXPECT_EQ(verdict_of({3}, 0, 0.02), Verdict::unresolved);
}

TEST(Verdict, ATableOfNoisyTwinsRarelyHoldsAFalseOne) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.1);
  int single_calls = 0;
  int tables_with_calls = 0;
  for (int table = 0; table < 100; ++table) {
    std::vector<double> p_values;
    for (int row = 0; row < 100; ++row) {
      std::vector<double> logs(8);
      for (double& value : logs) value = noise(random);
      single_calls += p_values.emplace_back(paired_contrast(logs).p_value()) < 0.01 ? 1 : 0;
    }
    tables_with_calls += std::ranges::min(q_values(p_values)) < 0.01 ? 1 : 0;
  }
  EXPECT_NEAR(single_calls, 100, 35);
  EXPECT_LE(tables_with_calls, 4);
}

TEST(Series, AMetricsDirectionIsTakenOnlyFromANameThatTells) {
  for (const char* name : {"decode_tps", "tokens_per_s", "gflops", "images_per_j"})
    EXPECT_EQ(is_better_when_higher(name), true) << name;
  for (const char* name : {"time_s", "load_ms", "energy_per_token_j", "peak_memory_bytes"})
    EXPECT_EQ(is_better_when_higher(name), false) << name;
  for (const char* name : {"score", "tok_s", "tokens_s", "_"})
    EXPECT_EQ(is_better_when_higher(name), std::nullopt) << name;
}

}  // namespace
}  // namespace labbench
