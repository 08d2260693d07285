#include <algorithm>

#include "analysis/tables/tables.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

#include "analysis/figures/layout.h"
#include "analysis/formats/formats.h"
#include "analysis/metrics.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/reproduction_table.h"
#include "src/report/tables.h"
#include "src/sweep/input_error.h"
#include "tests/support/records.h"
#include "tests/support/scratch.h"

namespace labbench {
namespace {

using test::contains;
using test::measurement_of;
using test::record_of;

// LABBENCH_UPDATE_SNAPSHOTS=1 rewrites the file; read the change before committing it.
void expect_snapshot(const std::string& text, const std::string& name) {
  const std::string file = LABBENCH_SOURCE "/tests/data/" + name;
  if (std::getenv("LABBENCH_UPDATE_SNAPSHOTS") != nullptr) test::Scratch().write(file, text);
  EXPECT_EQ(text, test::read_file(file));
}

class Tables : public testing::Test {
 protected:
  Tables() {
    records[3].fail({Reason::crashed, "the worker died"});
    derive_metrics(records[3]);
    std::get<GemmFacts>(records[2].measurements[0].facts->workload).output_sha256.assign(64, 'b');
    derive_metrics(records[2]);
    for (std::size_t at = 1; at < records.size(); ++at) records[at].baselines = {"dense"};
  }

  [[nodiscard]] std::vector<Entry> entries() const {
    std::vector<Entry> all;
    for (const RunRecord& record : records)
      all.push_back({&record, {records.data()}, &record == records.data()});
    return all;
  }

  [[nodiscard]] std::string every_table(std::string (*format)(const Table&)) const {
    return format(roofline_table(entries())) + "\n" + format(speedup_table(entries())) + "\n" +
           format(parity_table(entries()));
  }

  std::vector<RunRecord> records{
      record_of("dense", {measurement_of("h", {1.00e-3, 1.02e-3, 0.99e-3})}),
      record_of("sparse", {measurement_of("h", {0.25e-3, 0.26e-3, 0.25e-3}, 0.02)}),
      record_of("slow", {measurement_of("h", {3.1e-3, 3.0e-3, 3.3e-3})}),
      record_of("broken", {measurement_of("h", {1e-3})}),
      record_of("alone", {measurement_of("other", {2e-3})})};
};

TEST_F(Tables, LookAsTheirSnapshots) {
  expect_snapshot(every_table(to_plain_text), "tables.txt");
  expect_snapshot(every_table(to_markdown), "tables.md");
  expect_snapshot(every_table(to_latex), "tables.tex");
}

TEST_F(Tables, ForProgramsHaveEveryDigitAndNoMadeUpValue) {
  const Table table = speedup_table(entries());
  EXPECT_NEAR(table.rows.at(0).fields.number("speedup"), std::cbrt(4 * 1.02 / 0.26 * 0.99 / 0.25),
              1e-9);
  EXPECT_EQ(table.rows.at(0).fields.integer("break_even_calls"), 26);
  EXPECT_FALSE(table.rows.at(2).fields.has("speedup"));
  EXPECT_FALSE(table.rows.at(3).fields.has("speedup"));
  EXPECT_TRUE(contains(to_json(table), R"("speedup":3.96)"));
  EXPECT_TRUE(contains(to_json_lines(table), R"("reason":null,"detail":null,"warnings":[]})"));
  EXPECT_TRUE(contains(to_csv(table), ",,crashed,the worker died,\n"));
}

TEST_F(Tables, RunsFromDifferentEnvironmentsDoNotLookAlike) {
  EXPECT_FALSE(contains(to_plain_text(roofline_table(entries())), "environment"));
  records[1].environment->agent_sha256 = "0123456789";
  EXPECT_TRUE(contains(to_plain_text(roofline_table(entries())), "kernel  environment"));
  EXPECT_TRUE(contains(to_plain_text(roofline_table(entries())), "agent 01234567"));
}

TEST_F(Tables, AUsersTextStaysText) {
  records[0].spec.parameters.set("kernel", "=1+1|<b>[a](b),\"_\x1b");
  const Table table = roofline_table(entries());
  EXPECT_TRUE(contains(to_csv(table), "\"'=1+1|<b>[a](b),\"\"_"));
  EXPECT_TRUE(contains(to_markdown(table), R"(=1+1\|&lt;b>[a]\(b),"\_)"));
  EXPECT_FALSE(contains(to_plain_text(table), "\x1b"));
}

TEST_F(Tables, DevicesThatAreAlikeShareANote) {
  records[1].spec.device = "rack";
  EXPECT_TRUE(contains(to_plain_text(parity_table(entries())), "\ndesk, rack: Some CPU"));
}

TEST_F(Tables, AMacroNeverTakesAnotherRunForAMissingOne) {
  const RunRecord stand_in{
      .spec = records[1].spec, .status = Status::unsupported, .detail = "no record"};
  const std::vector<Entry> both{{records.data()}, {.record = &stand_in, .is_missing = true}};
  EXPECT_THROW(make_macros({.name = "Rate", .metric = "gflops"}, both), InputError);
}

RunRecord model_record(const std::string& model, double decode_tps) {
  RunRecord record{.spec = {.id = model, .device = "desk", .workload = "llama.cpp"},
                   .environment = Environment()};
  record.spec.parameters.set("model", model);
  record.spec.parameters.set("prompt_tokens", std::int64_t{8});
  record.spec.labels.set("quant", "of-" + model);
  record.metrics.set("time_s", 1.0);
  record.metrics.set("decode_tps", decode_tps);
  record.metrics.set("prefill_tps", 10 * decode_tps);
  record.origin = Origin();
  return record;
}

TEST_F(Tables, MacrosAreNamedAfterWhatTellsApartTheRunsThatHaveTheMetric) {
  const std::vector models{model_record("big", 20), model_record("small", 40)};
  std::vector<Entry> all = entries();
  for (const RunRecord& record : models) all.push_back({&record});
  const std::vector<Macro> macros = make_macros({.metric = "decode_tps"}, all);
  ASSERT_EQ(macros.size(), 2);
  EXPECT_EQ(macros[0].name, "DecodeTpsBig");
}

TEST_F(Tables, AReproductionComparesEachRunsOwnMetricsInFewColumns) {
  const RunRecord then = model_record("big", 20);
  const RunRecord now = model_record("big", 30);
  RunRecord program = model_record("program", 0);
  program.spec = {.id = "program", .device = "desk", .workload = "command"};
  program.spec.command = {.argv = {"job"}, .metrics = {{"score", "/score"}}};
  program.metrics.set("score", 77.0);
  const std::vector<const RunRecord*> originals{&then, records.data(), &program, &records[1]};
  const std::vector<const RunRecord*> again{&now, records.data(), &program, &records[3]};
  const Table table = reproduction_table(originals, again);
  EXPECT_EQ(table.rows.at(0).fields.number("decode_ratio"), 1.5);
  const std::string text = to_plain_text(table);
  for (const char* part : {"decode_tps", "prefill_tps 200, 300", "score", "77.0", "failed"})
    EXPECT_TRUE(contains(text, part));
  for (const char* part : {"quant", "prompt_tokens", "sparsity"})
    EXPECT_FALSE(contains(text, part));
}

TEST_F(Tables, InAFigureColourFollowsTheKernelAndShapeTheRest) {
  records = {records[0], records[1], records[0], records[1]};
  for (const std::size_t at : {2, 3}) records[at].spec.device = "rack";
  const std::vector<Look> looks = looks_of(named_figure("roofline", entries(), false));
  EXPECT_EQ(looks.at(0).colour, looks.at(2).colour);
  EXPECT_NE(looks[0].colour, looks[1].colour);
  EXPECT_EQ(looks[0].shape, looks[1].shape);
  EXPECT_NE(looks[0].shape, looks[2].shape);
}

TEST(Figures, PointsThatLieTogetherShareAStar) {
  Figure figure;
  for (const double y : {0.5, 0.51, 0.52, 1.5})
    figure.series.push_back({.points = {{.x = {1}, .y = {y}, .is_flagged = true}}});
  const Scale scale{0, 2, false, 2};
  EXPECT_EQ(label_points(figure, scale, scale).placed.size(), 2);
}

TEST(Marks, TheBestIsMarkedOnlyIfItsIntervalIsClearOfAllOthers) {
  const auto marked = [](double rivals_low, bool higher_is_better) {
    std::vector<Row> rows(3);
    std::vector<std::pair<Row*, EstimateFields>> rivals;
    for (const double low : {1.0, rivals_low, 5.0}) {
      Row& row = rows[rivals.size()];
      row.fields.set("x_lo", low);
      row.fields.set("x_hi", low + 1);
      rivals.emplace_back(&row, EstimateFields("x", ""));
    }
    mark_best(rivals, higher_is_better);
    return std::ranges::find_if(rows, [](Row& row) { return row.marks["x"].is_best; }) -
           rows.begin();
  };
  EXPECT_EQ(marked(2.1, false), 0);
  EXPECT_EQ(marked(1.9, false), 3);
  EXPECT_EQ(marked(1.9, true), 2);
}

}  // namespace
}  // namespace labbench
