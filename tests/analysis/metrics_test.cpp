#include "analysis/metrics.h"

#include <gtest/gtest.h>

#include <cmath>

#include "analysis/roofline.h"
#include "tests/support/records.h"
#include "tests/support/scratch.h"

namespace labbench {
namespace {

using test::measurement_of;
using test::record_of;

TEST(Metrics, CountWhatTheStoredFormatRequires) {
  const Fields metrics = record_of("dense", {measurement_of("h", {1e-3, 1e-3})}).metrics;
  EXPECT_NEAR(metrics.number("gflops"), 10, 1e-9);
  EXPECT_NEAR(metrics.number("useful_gflops"), 5, 1e-9);
  EXPECT_NEAR(metrics.number("gbps"), 2.06, 1e-9);
  EXPECT_NEAR(metrics.number("intensity_flop_per_byte"), 10 / 2.06, 1e-9);
  EXPECT_EQ(metrics.text("roof"), "dram");
  EXPECT_NEAR(metrics.number("roof_fraction"), 0.2, 1e-9);
  EXPECT_NEAR(metrics.number("rel_error"), 1e-7, 1e-12);
}

TEST(Metrics, WhatWasNotMeasuredIsAbsentWithAReason) {
  Measurement measurement = measurement_of("h", {1e-3});
  measurement.roof.reset();
  const RunRecord record = record_of("dense", {measurement});
  for (const char* name : {"roof_fraction", "time_lo_s", "time_hi_s"}) {
    EXPECT_FALSE(record.metrics.has(name));
    EXPECT_TRUE(record.absent.has(name));
  }
}

TEST(Metrics, AFailedRunHasNone) {
  RunRecord record = record_of("dense", {measurement_of("h", {1e-3, 1e-3})});
  record.fail({Reason::wrong_result, "off"});
  derive_metrics(record);
  EXPECT_EQ(record.metrics.size(), 0);
}

TEST(Metrics, BeatingTheRoofIsFlagged) {
  EXPECT_TRUE(test::contains(record_of("dense", {measurement_of("h", {1e-4})}).warnings.at(0),
                             "beats the measured roof"));
}

TEST(Roofline, TheRoofThatBindsFollowsFromWhereTheBytesCanBe) {
  const auto bound = [](const Demand& demand) {
    const Bound found = binding_roof(test::example_roof(), demand).value();
    return found.roof + " " + std::to_string(std::lround(found.time_s * 1e9));
  };
  EXPECT_EQ(bound({1e6, 1e4, 0}), "compute 10000");
  EXPECT_EQ(bound({1, 1e4, 0}), "l1 50");
  EXPECT_EQ(bound({1, 1e6, 0}), "l2 9000");
  EXPECT_EQ(bound({1, 3.1e6, 0}), "dram 200000");
  EXPECT_EQ(bound({1, 1e4, 8e3}), "dram 800");
}

TEST(Roofline, WarmDataHasNoRoofWhereCachesAreUnknown) {
  const Roof roof{"roof", "heat", 100, {{"dram", 10}}};
  EXPECT_FALSE(binding_roof(roof, {1, 1e4, 0}));
  EXPECT_DOUBLE_EQ(binding_roof(roof, {1, 1e4, 8e3}).value().time_s, 8e-7);
}

TEST(Roofline, ARoofIsTheBestSampleOfAnyOfItsProbes) {
  Measurement measurement{
      .facts = Facts{{0}, RoofFacts{"avx2", {{"fp32", 64}, {"dram", 0, 100}, {"dram", 0, 100}}}}};
  measurement.rounds = {{.turns = {{0, 10, 20, 0}, {0, 10, 10, 0}, {0, 1, 10, 1}, {0, 1, 5, 2}}}};
  const Roof roof = roof_of("id", measurement);
  EXPECT_DOUBLE_EQ(roof.peak_gflops, 64);
  ASSERT_EQ(roof.memory.size(), 1);
  EXPECT_DOUBLE_EQ(roof.memory[0].gbps, 20);
}

TEST(Record, ReadsBackAsItWasWritten) {
  const std::string text = print_record(record_of("dense", {measurement_of("h", {1e-3, 3e-3})}));
  EXPECT_EQ(print_record(parse_record(text)), text);
  EXPECT_EQ(print_record(parse_record("\xEF\xBB\xBF" + text)), text);
  for (std::size_t length = 0; length + 2 < text.size(); length += 97) {
    EXPECT_ANY_THROW(parse_record(text.substr(0, length)));
  }
}

TEST(Record, OfALaterVersionIsNotTakenForDamage) {
  EXPECT_THROW(parse_record(R"({"schema": "labbench.run", "schema_version": 2})"), RecordTooNew);
}

// Once a version is released, its file here must never change.
TEST(Record, OfVersion1OpensWholeAndItsMetricsFollowFromItsRawData) {
  for (const char* name : {"record-v1-gemm.json", "record-v1-roof.json"}) {
    const std::string text = test::read_file(std::string(LABBENCH_SOURCE "/tests/data/") + name);
    RunRecord record = parse_record(text);
    EXPECT_EQ(print_record(record), text);
    const Fields stored = record.metrics;
    ASSERT_GT(stored.size(), 5);
    derive_metrics(record);
    for (const auto& [metric, value] : stored) {
      if (const auto* number = std::get_if<double>(&value)) {
        EXPECT_NEAR(record.metrics.number(metric), *number, *number * 1e-12) << metric;
      } else {
        EXPECT_EQ(*record.metrics.find(metric), value);
      }
    }
  }
}

}  // namespace
}  // namespace labbench
