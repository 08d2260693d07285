#include <csignal>
#include <thread>

#include "kernels/matrix/random.h"
#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

class Resuming : public Workspace {
 protected:
  // What every finished run first measured, as reports see it. No heat may be there in part.
  std::map<std::string, double> finished(std::size_t runs_a_heat) {
    std::map<std::string, double> times;
    if (!std::filesystem::exists(folder.path() / "out/.labbench/plan")) return times;
    for (const Fields& row : rows_of("labbench export out"))
      times[row.text("id")] = row.number("time_s");
    EXPECT_EQ(times.size() % runs_a_heat, 0);
    for (const auto& [id, text] : record_files()) EXPECT_NO_THROW(parse_record(text));
    return times;
  }

  void expect_to_finish(const std::map<std::string, double>& earlier, std::size_t runs) {
    output_of("labbench run");
    std::map<std::string, double> all = finished(1);
    EXPECT_EQ(all.size(), runs);
    EXPECT_EQ(record_files().size(), runs);
    for (const auto& [id, time_s] : earlier) EXPECT_EQ(all[id], time_s) << id;
    for (const Fields& row : rows_of("labbench report out --table speedup"))
      EXPECT_TRUE(row.has("speedup"));
  }

  // A campaign is extended, and the fault strikes at each of its changes to the disk in turn.
  void survive_at_every_step(const std::string& fault, int status) {
    write_sweep("kernel: dense, rounds: 1, cache: warm, shape: 4x4");
    output_of("labbench run && mv out start");
    write_sweep("kernel: [dense, csr], batch: [1, 2], rounds: 1, cache: warm, shape: 4x4");
    int step = 1;
    for (;; ++step) {
      SCOPED_TRACE(step);
      const Finished struck =
          sh("rm -rf out; cp -r start out; FAULT=" + fault + " FAULT_AT=" + std::to_string(step) +
             " LD_PRELOAD='" LABBENCH_BUILD "/tests/libdisk_faults.so' exec labbench run");
      if (struck.status == 0) break;
      ASSERT_EQ(struck.status, status) << struck.err;
      EXPECT_TRUE(status != 1 || contains(struck.err, "No space left on device"));
      const auto earlier = finished(1);
      EXPECT_NE(earlier.size(), 3);
      expect_to_finish(earlier, 4);
      const auto dense = rows_of("labbench export out --where kernel=dense");
      EXPECT_EQ(record_of(dense.at(0)).measurements.size(), 2);
      EXPECT_EQ(record_of(dense.at(1)).measurements.size(), 1);
    }
    EXPECT_GT(step, 20);
  }
};

TEST_F(Resuming, AFinishedCampaignIsLeftAsItIs) {
  write_sweep("kernel: [dense, csr]");
  const std::string table = output_of("labbench run");
  const auto before = record_files();
  EXPECT_EQ(output_of("labbench run"), table);
  EXPECT_EQ(output_of("labbench report out"), table);
  EXPECT_EQ(record_files(), before);
}

TEST_F(Resuming, ANewValueIsMeasuredBesideItsBaselineAndNothingElseIs) {
  write_sweep("kernel: [dense, csr]");
  output_of("labbench run");
  auto before = exported();
  const std::string csr_file = record_files().at(before["csr"].text("id"));
  write_sweep("kernel: [dense, csr, sparse]");
  output_of("labbench run");
  auto after = exported();
  EXPECT_EQ(record_files().at(before["csr"].text("id")), csr_file);
  EXPECT_EQ(after["dense"].number("time_s"), before["dense"].number("time_s"));
  EXPECT_EQ(record_of(after["dense"]).measurements.at(1).heat,
            record_of(after["sparse"]).measurements.at(0).heat);
}

TEST_F(Resuming, FreshMeasuresAgainAndKeepsTheOldRecords) {
  write_sweep("");
  output_of("labbench run");
  const auto [id, old_text] = *record_files().begin();
  output_of("labbench run --fresh");
  EXPECT_NE(record_files().at(id), old_text);
  EXPECT_EQ(read_file(folder.path() / "out/.labbench/replaced/local" / (id + ".json.1")), old_text);
}

TEST_F(Resuming, FreshWithASelectionKeepsTheOthersPaired) {
  write_sweep("kernel: [dense, csr, sparse]");
  output_of("labbench run");
  const auto before = rows_of("labbench report out --table speedup");
  output_of("labbench run --fresh --where kernel=sparse");
  const auto after = rows_of("labbench report out --table speedup");
  EXPECT_EQ(after.at(0).number("speedup"), before.at(0).number("speedup"));
  EXPECT_NE(after.at(1).number("speedup"), before.at(1).number("speedup"));
}

TEST_F(Resuming, RoofsThatAreTurnedOnLaterReachTheEarlierRuns) {
  write_sweep("");
  output_of("labbench run");
  write_sweep("", "roofs: on");
  output_of("labbench run");
  EXPECT_TRUE(exported()["dense"].has("roof_fraction"));
}

TEST_F(Resuming, AnotherAgentBuildIsNamedAndMeasuredAgainOnlyOnRequest) {
  write_sweep("");
  output_of("labbench run");
  const auto before = record_files();
  output_of("cp '" LABBENCH_BUILD "'/libexec/labbench/*-$(uname -m)-dynamic agent && echo >>agent");
  EXPECT_TRUE(contains(sh("LABBENCH_AGENT=agent labbench run").err, "the agent build changed"));
  EXPECT_EQ(record_files(), before);
  output_of("LABBENCH_AGENT=agent labbench run --refresh");
  EXPECT_NE(record_files(), before);
}

TEST_F(Resuming, ARecordOfALaterVersionIsNeverReplaced) {
  write_sweep("");
  output_of(R"(labbench run && sed -i 's/"schema_version": 1/"schema_version": 99/' out/local/*)");
  const auto before = record_files();
  EXPECT_TRUE(contains(sh("labbench run").err, "upgrade labbench"));
  EXPECT_EQ(record_files(), before);
}

TEST_F(Resuming, SurvivesAKillAtEveryStepOfStoring) {
  survive_at_every_step("kill", 128 + SIGKILL);
}

TEST_F(Resuming, SurvivesAFullDiskAtEveryStepOfStoring) { survive_at_every_step("full", 1); }

TEST_F(Resuming, SurvivesSignalsAtRandomMoments) {
  write_sweep("kernel: [dense, csr], batch: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], cache: warm");
  kernels::Random random(1, 0);
  std::map<std::string, double> earlier;
  for (int attempt = 0; attempt < 16; ++attempt) {
    const pid_t host = start("exec labbench run");
    std::this_thread::sleep_for(std::chrono::milliseconds(random.below(150)));
    kill(host, attempt % 2 == 0 ? SIGKILL : SIGINT);
    wait_for(host);
    earlier.merge(finished(2));
  }
  expect_to_finish(earlier, 20);
  for (const auto& [id, text] : record_files())
    EXPECT_EQ(parse_record(text).measurements.size(), 1);
}

}  // namespace
}  // namespace labbench::test
