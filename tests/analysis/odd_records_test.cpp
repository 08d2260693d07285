// Records come from strangers, and samples from devices that can misbehave.

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "analysis/compare/comparison.h"
#include "analysis/figures/figure.h"
#include "analysis/formats/formats.h"
#include "analysis/formats/gbench.h"
#include "analysis/formats/html.h"
#include "analysis/metrics.h"
#include "analysis/series.h"
#include "analysis/tables/pivot.h"
#include "analysis/tables/run_rows.h"
#include "tests/support/records.h"
#include "tests/support/scratch.h"

namespace labbench {
namespace {

using nlohmann::json;
using test::contains;
using test::measurement_of;
using test::record_of;

const std::vector<std::string> kSvg{"svg"};

RunRecord stored(const std::string& name) {
  return parse_record(test::read_file(LABBENCH_SOURCE "/tests/data/" + name));
}

RunRecord with_sensors(RunRecord record) {
  Stretch stretch{{0, 100, 1'000'000'000}, Trace()};
  for (std::int64_t at = 0; at <= 10; ++at)
    stretch.trace->samples.push_back({at * 100'000'000, {5, 60, 0}});
  Facts& facts = record.measurements[0].facts.value();
  facts.sensors = {.channels = {{"rail", Quantity::watts, Part::cpu, 1, "board"},
                                {"core", Quantity::celsius, Part::cpu},
                                {"flags", Quantity::pi_throttle_bits, Part::cpu}},
                   .meters = {{"board", "the board", Part::machine}},
                   .idle = stretch};
  facts.sustained = {{stretch}};
  for (Round& round : record.measurements[0].rounds) {
    round.trace = stretch.trace;
    round.energy = stretch;
    round.stalls = {.turns_ns = 1'000'000'000, .steal_ns = 0};
  }
  derive_metrics(record);
  return record;
}

RunRecord as_command(RunRecord record) {
  record.spec.workload = "command";
  record.spec.command = {.argv = {"true"}, .metrics = {{"roof", "/roof"}}};
  record.measurements[0].roof.reset();
  record.measurements[0].facts.value().workload = CommandFacts();
  for (Round& round : record.measurements[0].rounds) round.invocation = {R"({"roof": 3})"};
  derive_metrics(record);
  return record;
}

RunRecord as_model(RunRecord record) {
  record.spec.workload = kLlamaWorkload;
  record.spec.parameters.set("model", "m");
  record.spec.parameters.set("mode", "latency");
  record.spec.parameters.set("output_tokens", std::int64_t{3});
  record.measurements[0].facts.value().workload = ModelFacts{"llama.cpp", 1000};
  for (Round& round : record.measurements[0].rounds) round.generation = {{50}, {20}, 2, {9, 11}};
  derive_metrics(record);
  return record;
}

// Changes one number or array, found by a random walk, so that long arrays do not get them all.
void mutate(json& record, std::mt19937& random) {
  const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };
  using Limits = std::numeric_limits<std::int64_t>;
  for (json* node = &record;;) {
    if (node->is_number_float()) {
      *node = pick(std::array{0.0, -1.0, 5e-324, 1e-300, 1e300, 1.7e308, -1.7e308});
      return;
    }
    if (node->is_number()) {
      *node = pick(std::array<std::int64_t, 6>{0, -1, 1, 1LL << 40, Limits::max(), Limits::min()});
      return;
    }
    if (!node->is_structured() || node->empty()) {
      node = &record;
    } else if (node->is_array() && random() % 6 == 0) {
      const json last = node->back();
      *node = pick(std::array{json::array(), json::array({last}), json::array({last, last, last})});
      return;
    } else if (node == &record && random() % 2 == 0 && !record["measurements"].empty()) {
      node = &record["measurements"];
    } else {
      node = &*std::next(node->begin(), static_cast<std::ptrdiff_t>(random() % node->size()));
    }
  }
}

// Refusing is as good as an answer.
bool survives(const auto& work) {
  try {
    work();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void print_in_every_format(const Table& table) {
  if (table.rows.empty()) return;
  for (const auto format : {to_plain_text, to_markdown, to_latex, to_html, to_csv, to_json})
    survives([&] { EXPECT_LT(format(table).size(), 100'000); });
}

void report_in_every_way(const RunRecord& record, const RunRecord& baseline) {
  const std::vector<Entry> entries{{&baseline, {}, true}, {&record, {&baseline}}};
  for (const std::string& name : names_of_tables())
    survives([&] { print_in_every_format(named_table(name, entries, false)); });
  for (const std::string& name : names_of_figures()) {
    survives([&] {
      const Figure figure = named_figure(name, entries, false);
      EXPECT_LT(gnuplot_script(figure, name, kSvg).size() + gnuplot_data(figure).size(), 100'000);
    });
  }
  survives([&] { to_csv(export_table(entries)); });
  survives([&] { to_google_benchmark(entries); });
  survives([&] { to_latex(pivot(metrics_table(entries, ""), {}, {"kernel"}, "time_s")); });
  survives([&] { comparable_metrics(record); });
  const std::vector<Subject> both{{entries[0]}, {entries[1]}};
  survives([&] { to_csv(comparison_table(compare_within(both, "kernel", {}), {}, 0.02)); });
  std::vector<std::string> notes;
  survives([&] { to_csv(comparison_table(compare_between(both, both, {}, notes), {}, 0.02)); });
}

TEST(OddRecords, AreRefusedOrReportedOnAndNeverGiveAMetricThatIsNoNumber) {
  RunRecord gemm = stored("record-v1-gemm.json");
  RunRecord roof = stored("record-v1-roof.json");
  roof.measurements[0].rounds.resize(1);
  const RunRecord baseline = gemm;
  gemm.baselines = {baseline.spec.id};
  gemm.spec.id = "other";
  gemm.spec.parameters.set("threads", std::int64_t{2});
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat
  int derived = 0;
  for (const RunRecord& sound :
       {gemm, roof, with_sensors(gemm), as_command(gemm), as_model(gemm)}) {
    const json original = json::parse(print_record(sound));
    for (int trial = 0; trial < 150; ++trial) {
      json changed = original;
      for (int count = 0; count <= trial % 3; ++count) mutate(changed, random);
      RunRecord record;
      if (!survives([&] { record = parse_record(changed.dump()); })) continue;
      report_in_every_way(record, baseline);
      if (!survives([&] { derive_metrics(record); })) continue;
      ++derived;
      EXPECT_NO_THROW(parse_record(print_record(record))) << json::diff(original, changed);
      report_in_every_way(record, baseline);
    }
  }
  EXPECT_GT(derived, 300);
}

TEST(OddRecords, ImpossibleSamplesGiveNoMetrics) {
  const auto with_turns = [](const std::vector<Turn>& turns) {
    Measurement measurement = measurement_of("h", {1e-3});
    measurement.rounds[0].turns = turns;
    return record_of("dense", {measurement});
  };
  EXPECT_THROW(record_of("dense", {measurement_of("h", {})}), std::runtime_error);
  EXPECT_THROW(with_turns({}), std::runtime_error);
  EXPECT_THROW(with_turns({{0, 0, 1000}}), std::runtime_error);
  EXPECT_THROW(with_turns({{0, 1, -1000}}), std::runtime_error);
  EXPECT_THROW(with_turns({{0, 1, 1LL << 62}, {0, 1, 1LL << 62}}), std::runtime_error);
}

TEST(OddRecords, ARoofOfNothingGivesNoFraction) {
  Measurement measurement = measurement_of("h", {1e-3});
  measurement.roof.value().peak_gflops = 0;
  const RunRecord record = record_of("dense", {measurement});
  EXPECT_FALSE(record.metrics.has("roof_fraction"));
  EXPECT_TRUE(record.absent.has("roof_fraction"));
}

TEST(OddRecords, AProgramsMetricNamedRoofIsNotARoof) {
  const RunRecord gemm = stored("record-v1-gemm.json");
  const RunRecord program = as_command(gemm);
  EXPECT_EQ(named_figure("roofline", std::vector<Entry>{{&gemm}, {&program}}, false).series.size(),
            2);
}

TEST(OddRecords, ARangeOfCpusIsCountedAndNotListed) {
  RunRecord record = stored("record-v1-gemm.json");
  record.environment.value().cpus = "0-3999999999,7";
  EXPECT_EQ(devices_table(std::vector<Entry>{{&record}}).rows.at(0).fields.integer("cpus"),
            4'000'000'001);
}

TEST(OddRecords, ALogarithmicAxisOverAllNumbersHasFewTics) {
  Figure figure{.x = {"x", true}};
  figure.series.push_back({.points = {{{5e-324}, {1}}, {{1.7e308}, {1}}}});
  EXPECT_LT(gnuplot_script(figure, "a", kSvg).size(), 10'000);
}

TEST(OddRecords, TheirTextIsNeverCode) {
  const std::string text = "''`date`\n\\input{x}<script>\xC2\x9B@x";
  RunRecord record = record_of(text, {measurement_of("h", {1e-3})});
  record.spec.device = record.environment.value().cpu_model = text;
  record.warnings = {text};
  const std::vector<Entry> entries{{&record}};
  const Table table = roofline_table(entries);
  EXPECT_FALSE(contains(to_latex(table), "\\input"));
  EXPECT_FALSE(contains(to_html(table), "}<script>"));
  EXPECT_FALSE(contains(to_plain_text(table), "\xC2\x9B"));
  const std::string script = gnuplot_script(named_figure("roofline", entries, false), "a", kSvg);
  EXPECT_TRUE(contains(script, R"(label ''."'".''."'".'`date` \input{x}<script>  '."\100".'x')"));
  EXPECT_FALSE(contains(script, "\n\\input"));
}

}  // namespace
}  // namespace labbench
