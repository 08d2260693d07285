#include <cmath>

#include "analysis/metrics.h"
#include "tests/end_to_end/workspace.h"
#include "tests/support/records.h"

namespace labbench::test {
namespace {

// On records with known times, and on real campaigns.
class Compare : public Workspace {
 protected:
  struct Run {
    std::string kernel;
    double time_s;
    std::string heat = "heat";
    std::int64_t repeat = 1;
    std::string device = "desk";
    std::string build;  // of a library
    double noise = 0.002;
  };

  // All runs of a heat share a drift that is far larger than their own noise.
  void store(const std::string& campaign, const Run& run) {
    std::vector<double> times;
    for (int round = 0; round < 8; ++round)
      times.push_back(run.time_s * (1 + 0.3 * std::sin(round)) *
                      (1 + run.noise * std::sin(++draws_ * 2.4)));
    RunRecord record = test::record_of(run.kernel, {measurement_of(campaign + run.heat, times)});
    const auto id_of = [&](const std::string& kernel) {
      return campaign + kernel + run.device + std::to_string(run.repeat);
    };
    record.spec.id = id_of(run.kernel);
    record.spec.device = run.device;
    record.spec.repeat = run.repeat;
    if (run.kernel != "dense") record.baselines = {id_of("dense")};
    if (!run.build.empty()) record.files = {{"lib.so", run.build}};
    if (run.time_s == 0) record.fail({Reason::crashed, "on purpose"});
    derive_metrics(record);
    folder.write(campaign + "/" + run.device + "/" + record.spec.id + ".json",
                 print_record(record));
  }

  std::string objection(const std::string& arguments) const {
    const Finished gate = sh("labbench compare " + arguments + " --fail-on slower");
    EXPECT_EQ(gate.status, contains(gate.err, "passes") ? 0 : 1) << gate.err;
    return gate.err;
  }

 private:
  int draws_ = 0;
};

TEST_F(Compare, PairsByRoundSoThatDriftCancels) {
  for (const Run& run : {Run{"dense", 1},
                         {"quick", 0.9},
                         {"slow", 1.05},
                         {"twin", 1.001},
                         {.kernel = "wild", .time_s = 1, .noise = 0.2}})
    store("a", run);
  std::map<std::string, std::string> verdicts;
  for (const Fields& row : rows_of("labbench compare a --by kernel --baseline Dense"))
    verdicts[row.text("kernel")] = row.text("verdict");
  EXPECT_EQ(
      verdicts,
      (decltype(verdicts){
          {"quick", "faster"}, {"slow", "slower"}, {"twin", "same"}, {"wild", "unresolved"}}));
  EXPECT_NEAR(
      rows_of("labbench compare a --where kernel=quick --metric gflops").at(0).number("speedup"),
      1 / 0.9, 0.003);
  EXPECT_EQ(rows_of("labbench compare a --where kernel=slow --margin 10%").at(0).text("verdict"),
            "same");

  EXPECT_TRUE(contains(objection("a --where kernel=quick --where kernel=twin"), "passes: 2 pairs"));
  EXPECT_TRUE(contains(objection("a --where kernel=slow"), "slow: slower"));
  EXPECT_TRUE(contains(objection("a --where kernel=wild"), "cannot be excluded"));
  EXPECT_TRUE(contains(objection("a --where kernel=dense"), "no pair"));
}

TEST_F(Compare, TheGateFailsOnAFailedRunOrBaseline) {
  for (const Run& run : {Run{"dense", 1}, {"quick", 0.5}, {"broken", 0}}) store("a", run);
  EXPECT_TRUE(contains(objection("a"), "broken: failed"));
  EXPECT_TRUE(
      contains(objection("a --baseline broken --where kernel=quick"), "failed or is missing"));
}

TEST_F(Compare, DevicesArePairedByRepeatAndOneRepeatResolvesNothing) {
  for (std::int64_t repeat = 1; repeat <= 5; ++repeat) {
    const double drift = 1 + 0.2 * static_cast<double>(repeat);
    store("a", {"dense", drift, "x" + std::to_string(repeat), repeat, "xeon"});
    store("a", {"dense", drift * 1.1, "p" + std::to_string(repeat), repeat, "pod"});
    const Fields row = rows_of("labbench compare a --by device --baseline xeon").at(0);
    EXPECT_NEAR(row.number("speedup"), 1 / 1.1, 0.003);
    if (repeat == 1) {
      EXPECT_EQ(row.text("verdict"), "unresolved");
      EXPECT_FALSE(row.has("speedup_lo"));
      EXPECT_TRUE(contains(row.text("warnings"), "repeats: 5"));
    } else if (repeat == 5) {
      EXPECT_EQ(row.text("verdict"), "slower");
      EXPECT_EQ(row.integer("units"), 5);
    }
  }
}

TEST_F(Compare, AnUnchangedBaselineCancelsTheMachinesDriftBetweenCampaigns) {
  for (const Run& run : {Run{"dense", 1}, {.kernel = "mine", .time_s = 0.5, .build = "1"}})
    store("old", run);
  for (const Run& run : {Run{"dense", 1.3}, {.kernel = "mine", .time_s = 0.6, .build = "2"}})
    store("new", run);
  const std::vector<Fields> rows = rows_of("labbench compare old new");
  ASSERT_EQ(rows.size(), 1);
  EXPECT_NEAR(rows[0].number("speedup"), 1.3 / 1.2, 0.004);
  EXPECT_EQ(rows[0].text("verdict"), "faster");
  EXPECT_EQ(rows[0].text("method"), "rounds through dense");
  EXPECT_TRUE(contains(objection("old new"), "passes"));
  EXPECT_TRUE(contains(objection("new old"), "slower"));

  store("old", {"gone", 1});
  EXPECT_TRUE(contains(objection("old new"), "gone: a run of the comparison failed or is missing"));

  store("new", {.kernel = "dense", .time_s = 1.3, .build = "another"});
  for (const Fields& row :
       rows_of("labbench compare old new --where kernel=mine --where kernel=dense")) {
    EXPECT_EQ(row.text("verdict"), "unresolved");
    EXPECT_TRUE(contains(row.text("warnings"), "add a baseline kernel that does not change"));
  }
}

TEST_F(Compare, TheUnchangedBaselineOfAFailedCandidateIsNotBlamed) {
  for (const char* campaign : {"good", "broken", "gone"}) store(campaign, {"dense", 1});
  store("good", {.kernel = "mine", .time_s = 0.5, .build = "1"});
  store("broken", {.kernel = "mine", .time_s = 0, .build = "2"});
  for (const std::string pair : {"good broken", "broken good", "good gone"}) {
    const std::string reasons = objection(pair);
    EXPECT_TRUE(contains(reasons, "mine: "));
    EXPECT_FALSE(contains(reasons, "dense")) << pair;
    EXPECT_FALSE(contains(output_of("labbench compare " + pair), "add a baseline")) << pair;
  }
  EXPECT_TRUE(contains(output_of("labbench compare gone good"), "its code is the same in both"));
}

TEST_F(Compare, WithNoBaselineRepeatsGiveTheNoiseBetweenCampaigns) {
  for (std::int64_t repeat = 1; repeat <= 4; ++repeat) {
    const double drift = 1 + 0.01 * static_cast<double>(repeat);
    store("old", {"dense", drift, std::to_string(repeat), repeat});
    store("new", {"dense", 2 * drift, std::to_string(repeat), repeat});
    EXPECT_EQ(rows_of("labbench compare old new").at(0).text("verdict"),
              repeat < 3 ? "unresolved" : "slower");
  }
}

TEST_F(Compare, AProgramsOwnMetricIsComparedAlongAnInterleavedAxis) {
  folder.write("labbench.yaml", R"(
output: out
sweeps:
  - {workload: command, argv: [sh, -c, 'echo {n}.$$'], with: {n: [100, 200, 400]}, interleave: [n], rounds: 3,
     metrics: {score: '(.+)', tokens_per_s: '(.+)'}})");
  output_of("labbench run --where n=100 --where n=200");
  const std::string arguments = "out --by n --baseline 100 --metric ";
  EXPECT_EQ(rows_of("labbench compare " + arguments + "tokens_per_s").at(0).text("verdict"),
            "faster");
  EXPECT_EQ(rows_of("labbench compare " + arguments + "score --better lower").at(0).text("verdict"),
            "slower");
  EXPECT_TRUE(contains(objection(arguments + "tokens_per_s"), ": missing"));
  EXPECT_TRUE(contains(objection(arguments + "tokens_per_s --where n=200"), "passes"));
  for (const std::string& bad :
       {arguments + "score", arguments + "tiem_s", std::string("out --by n"),
        std::string("out --by m --baseline 1"), std::string("out --by n --baseline 7"),
        std::string("out out --by n"), std::string("out --margin 2")}) {
    EXPECT_EQ(sh("labbench compare " + bad).status, 2) << bad;
  }
}

}  // namespace
}  // namespace labbench::test
