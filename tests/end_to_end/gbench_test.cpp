#include "analysis/formats/gbench.h"

#include <cmath>

#include "agent/protocol/json.h"
#include "tests/end_to_end/workspace.h"
#include "tests/support/records.h"

namespace labbench::test {
namespace {

using json::Json;

Json benchmarks_of(const std::vector<RunRecord>& records) {
  std::vector<Entry> entries;
  for (const RunRecord& record : records) entries.push_back({&record});
  return Json::parse(to_google_benchmark(entries)).at("benchmarks");
}

class GoogleBenchmark : public Workspace {
 protected:
  [[nodiscard]] Json benchmarks() const {
    return Json::parse(output_of("labbench export out --format gbench")).at("benchmarks");
  }
};

TEST_F(GoogleBenchmark, EachRoundOfTheFirstMeasurementIsARepetition) {
  const Json all = benchmarks_of({test::record_of(
      "csr", {measurement_of("a", {1e-3, 8e-3, 27e-3}), measurement_of("b", {5, 5})})});
  const std::string name =
      "desk/gemm/batch:10/cache:cold/isa:auto/kernel:csr/pattern:random/seed:1/shape:1000x500/"
      "sparsity:0.5";
  const std::vector<std::pair<std::string, double>> expected{{"", 1e6},
                                                             {"", 8e6},
                                                             {"", 27e6},
                                                             {"_mean", 12e6},
                                                             {"_median", 8e6},
                                                             {"_stddev", std::sqrt(181) * 1e6},
                                                             {"_cv", std::sqrt(181) / 12},
                                                             {"_geomean", 6e6}};
  ASSERT_EQ(all.size(), expected.size());
  for (std::size_t at = 0; at < all.size(); ++at) {
    EXPECT_EQ(all[at].at("name"), name + expected[at].first);
    EXPECT_NEAR(all[at].at("real_time").get<double>() / expected[at].second, 1, 1e-9);
    EXPECT_EQ(all[at].at("cpu_time_measured"), false);
  }
  EXPECT_EQ(all[2].at("repetition_index"), 2);
  EXPECT_EQ(all[2].at("iterations"), 2);
  EXPECT_NEAR(all.back().at("time_s").get<double>(), 6e-3, 1e-12);
}

TEST_F(GoogleBenchmark, ANameOutlivesTheStoppingRuleAndIsNeverShared) {
  const RunRecord first = test::record_of("csr", {measurement_of("a", {1e-3})});
  RunRecord longer = first;
  longer.spec.id = "longer";
  longer.spec.parameters.set("rounds", std::int64_t{9});
  const std::string name = benchmarks_of({first}).front().at("name");
  EXPECT_EQ(benchmarks_of({longer}).front().at("name"), name);

  const Json both = benchmarks_of({first, longer, first});
  ASSERT_EQ(both.size(), 4);  // one round has no spread
  EXPECT_EQ(both[0].at("name"), name + "/id:csr");
  EXPECT_EQ(both[2].at("name"), name + "/id:longer");
  longer.spec.repeat = 2;
  EXPECT_TRUE(contains(benchmarks_of({first, longer})[2].at("name"), "/repeat:2/"));
}

TEST_F(GoogleBenchmark, ARunWithNoResultHasNoTimeAndARoofIsLeftOut) {
  std::vector<RunRecord> records(3, test::record_of("csr", {measurement_of("a", {1e-3})}));
  records[0].fail({Reason::wrong_result, "Y is off"});
  records[1].spec.device = "pi";
  records[1].fail({Reason::unsupported, "no AVX2"});
  records[2].spec.workload = kRoofWorkload;
  const Json all = benchmarks_of(records);
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[0].at("error_message"), "wrong-result: Y is off");
  EXPECT_EQ(all[1].at("error_message"), "unsupported: no AVX2");
  for (const Json& entry : all) {
    EXPECT_EQ(entry.at("error_occurred"), true);
    EXPECT_FALSE(entry.contains("real_time") || entry.contains("cpu_time"));
  }
  EXPECT_EQ(benchmarks_of({}), Json::array());
}

TEST_F(GoogleBenchmark, AProgramsEntriesHaveTheMembersOfTheLibrarysOwn) {
  folder.write("labbench.yaml",
               "output: out\nroofs: off\nsweeps: {workload: command, argv: [echo, '7'], rounds: 2, "
               "sensors: off, metrics: {score: '(7)', iterations: '(7)'}}");
  output_of("labbench run labbench.yaml");
  const Json ours = benchmarks();
  const Json theirs = Json::parse(output_of(
      "labbench-kernel-bench --benchmark_filter='^dense/256x256/1/0%/1/' --benchmark_repetitions=2 "
      "--benchmark_min_time=0.001 --benchmark_format=json"))["benchmarks"];
  ASSERT_EQ(ours.size(), theirs.size() + 1);
  for (std::size_t at = 0; at < theirs.size(); ++at) {
    for (const auto& [key, value] : theirs[at].items()) {
      if (key == "FLOP" || key == "bytes" || key == "label") continue;
      EXPECT_EQ(ours[at].value(key, Json()).type(), value.type()) << key;
      if (!key.ends_with("_time") && key != "name" && key != "run_name" && key != "iterations" &&
          key != "time_unit") {
        EXPECT_EQ(ours[at].value(key, Json()), value) << key;
      }
    }
  }
  EXPECT_TRUE(contains(ours[0].at("name"), "local/command/argv:echo 7/"));
  EXPECT_EQ(ours[0].at("cpu_time_measured"), true);
  EXPECT_NEAR(ours[2].at("cpu_time").get<double>() / 1e9, ours.back().at("cpu_s"), 1e-9);
  EXPECT_EQ(ours.back().at("score"), 7);
  EXPECT_EQ(ours.back().at("iterations"), 2);
}

TEST_F(GoogleBenchmark, AnImportIsOneAggregateWithNoRepetitions) {
  folder.write("a.json", R"([{"model_filename": "a.gguf", "model_size": 1000, "n_threads": 1,
      "n_prompt": 0, "n_gen": 10, "avg_ts": 1, "samples_ns": [200000000]}])");
  output_of("labbench import a.json --device desk --output out");
  const Json all = benchmarks();
  ASSERT_EQ(all.size(), 1);
  EXPECT_EQ(all[0].at("aggregate_name"), "imported");
  EXPECT_NEAR(all[0].at("real_time").get<double>(), 2e8, 1);
  EXPECT_NEAR(all[0].at("decode_tps").get<double>(), 50, 1e-9);
  EXPECT_FALSE(all[0].contains("repetitions"));
}

}  // namespace
}  // namespace labbench::test
