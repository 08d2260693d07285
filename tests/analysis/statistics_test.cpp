#include "analysis/statistics.h"

#include <gtest/gtest.h>

#include <cmath>

#include "analysis/pairing.h"
#include "analysis/stopping_rule.h"
#include "kernels/matrix/random.h"
#include "tests/support/records.h"

namespace labbench {
namespace {

using test::measurement_of;
using test::record_of;

TEST(Statistics, TheIntervalIsStudentsOnLogarithms) {
  const Estimate estimate = geometric_mean(std::vector{1.0, 2.0, 4.0});
  EXPECT_DOUBLE_EQ(estimate.value, 2);
  const double factor = std::exp(4.302653 * std::log(2) / std::sqrt(3));  // t for 2 degrees
  EXPECT_NEAR(estimate.high(), 2 * factor, 1e-4);
  EXPECT_NEAR(estimate.low(), 2 / factor, 1e-6);
  EXPECT_FALSE(geometric_mean(std::vector{3.0}).spread);
}

TEST(Statistics, TheIntervalCoversTheTruthNineteenTimesInTwenty) {
  kernels::Random random(1, 0);
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> values(5);
    for (double& value : values) {
      double noise = 0;
      for (int term = 0; term < 12; ++term) noise += static_cast<double>(random.below(2001)) - 1000;
      value = std::exp(noise * 1e-5);
    }
    const Estimate estimate = geometric_mean(values);
    covered += static_cast<int>(estimate.low() < 1 && 1 < estimate.high());
  }
  EXPECT_NEAR(covered, 1900, 30);
}

TEST(Statistics, ARoundsValueIsItsTotalTimeOverItsCalls) {
  const std::vector<Round> rounds{{.turns = {{0, 9, 9000}, {0, 1, 11'000}}}};
  EXPECT_DOUBLE_EQ(call_times_s(rounds).at(0), 2e-6);
}

TEST(Pairing, CancelsWhatDisturbsBothRuns) {
  const RunRecord baseline = record_of("dense", {measurement_of("h", {2, 6, 4})});
  const RunRecord run = record_of("fast", {measurement_of("h", {1, 3, 2})});
  const Estimate ratio = speedup(shared_heat(run, baseline).value());
  EXPECT_NEAR(ratio.low(), 2, 1e-9);
  EXPECT_NEAR(ratio.high(), 2, 1e-9);
}

TEST(Pairing, UsesOnlyASharedHeat) {
  const RunRecord baseline =
      record_of("dense", {measurement_of("first", {8, 8}), measurement_of("later", {3, 3})});
  const RunRecord run = record_of("new", {measurement_of("later", {1, 1})});
  EXPECT_DOUBLE_EQ(speedup(shared_heat(run, baseline).value()).value, 3);
  EXPECT_DOUBLE_EQ(baseline.metrics.number("time_s"), 8);
  EXPECT_FALSE(shared_heat(record_of("alone", {measurement_of("other", {1, 1})}), baseline));
}

TEST(Pairing, PreparationPaysOffOnlyForARunThatIsSurelyFaster) {
  const Measurement baseline = measurement_of("h", {3, 3}, 1);
  const auto calls = [&](const Measurement& run) { return break_even_calls({&run, &baseline}); };
  EXPECT_EQ(calls(measurement_of("h", {1, 1}, 10)), 5);
  EXPECT_EQ(calls(measurement_of("h", {1, 1}, 0.5)), 0);
  EXPECT_EQ(calls(measurement_of("h", {4, 4}, 0.5)), std::nullopt);
  EXPECT_EQ(calls(measurement_of("h", {1, 4}, 10)), std::nullopt);
}

// Feeds a heat rounds until it stops. Odd rounds take `noise` times as long, for each run.
std::pair<std::size_t, StopCause> stop_of(const std::vector<Fields::Entry>& settings, double call_s,
                                          const std::vector<double>& noise) {
  Fields parameters;
  for (const auto& [name, value] : settings) parameters.set(name, value);
  std::vector<Contestant> heat(noise.size());
  for (std::size_t run = 1; run < heat.size(); ++run) heat[run].baselines = {0};
  for (std::size_t rounds = 1;; ++rounds) {
    for (std::size_t run = 0; run < heat.size(); ++run) {
      heat[run].measurement.rounds.push_back(
          measurement_of("h", {call_s * (rounds % 2 == 1 ? noise[run] : 1)}).rounds[0]);
    }
    if (const auto cause = StoppingRule(parameters).verdict(heat)) return {rounds, *cause};
  }
}

TEST(StoppingRule, StopsAtPrecisionOrTimeButNeverBeforeFiveRounds) {
  using Stop = std::pair<std::size_t, StopCause>;
  const std::vector<Fields::Entry> usual{{"precision", 0.01}, {"max_time", 2.0}};
  EXPECT_EQ(stop_of(usual, 1e-3, {1}), Stop(5, StopCause::precision));
  EXPECT_EQ(stop_of(usual, 100, {2}), Stop(5, StopCause::max_time));
  EXPECT_EQ(stop_of(usual, 0.07, {2}), Stop(10, StopCause::max_time));
  EXPECT_EQ(stop_of(usual, 1e-6, {2}), Stop(50, StopCause::round_limit));
  EXPECT_EQ(stop_of({{"rounds", std::int64_t{2}}}, 1, {2}), Stop(2, StopCause::rounds));
  // It is the ratio that has to be tight.
  EXPECT_EQ(stop_of(usual, 1e-3, {2, 2}), Stop(5, StopCause::precision));
  EXPECT_EQ(stop_of(usual, 1e-3, {1, 1, 2}).second, StopCause::round_limit);
}

}  // namespace
}  // namespace labbench
