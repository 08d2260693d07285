// Devices and folders that cannot be trusted.

#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

// Sanitizers reserve more than any such limit.
const std::string kCapped = LABBENCH_SANITIZED ? "" : "ulimit -v 1500000; ";

class Stranger : public Workspace {
 protected:
  [[nodiscard]] Finished run_unruly(const std::string& mode, int rounds = 2) const {
    folder.write("work/labbench.yaml",
                 "output: out\ndevices: {odd: {env: {UNRULY: " + mode +
                     "}}, sound: {env: {UNRULY: 'no'}}}\n"
                     "sweeps: [{workload: command, argv: ['true'], devices: odd, rounds: " +
                     std::to_string(rounds) +
                     "}, {workload: command, argv: ['true'], devices: sound, rounds: 2}]");
    return sh(kCapped +
              "cd work && LABBENCH_AGENT='" LABBENCH_BUILD
              "/bin/unruly_agent' labbench run --output " +
              mode);
  }

  void make_bundle() const {
    write_sweep("kernel: dense",
                "roofs: off\nreport: {folder: ../paper, tables: {runs: {table: roofline}}}");
    output_of(
        "labbench run && labbench bundle out --output b && mkdir mine && echo dear >mine/file");
  }
};

TEST_F(Stranger, ADevicesNonsenseFailsItsOwnRunsAndNoOthers) {
  for (const auto& [mode, cause] :
       std::map<std::string, std::string>{{"nested", "nested over 100 deep"},
                                          {"crowded", "over 1 GiB"},
                                          {"no-calls", "make no sense"},
                                          {"no-facts", "make no sense"}}) {
    const Finished finished = run_unruly(mode);
    EXPECT_EQ(finished.status, 1) << mode;
    EXPECT_TRUE(contains(finished.err, cause));
    EXPECT_TRUE(contains(finished.err, "1 ok, 1 failed"));
  }
}

TEST_F(Stranger, ADeviceThatSendsWithoutEndIsCutOffAtHalfOfTheMemory) {
  if (LABBENCH_SANITIZED) GTEST_SKIP() << "sanitizers cannot run under an address-space limit";
  const Finished finished = run_unruly("bulky", 100'000);
  EXPECT_EQ(finished.status, 1);
  EXPECT_TRUE(contains(finished.err, "half of this host's memory"));
  EXPECT_TRUE(contains(finished.err, "1 ok, 1 failed"));
}

TEST_F(Stranger, ADevicesTextIsNeverAPathACommandOrATerminalCode) {
  const Finished finished = run_unruly("plain");
  ASSERT_EQ(finished.status, 0) << finished.err;
  const std::string shown = output_of(
      "cd work && labbench report plain --table devices && labbench report plain --format html && "
      "labbench bundle plain --output b && labbench verify b");
  EXPECT_TRUE(contains(shown, "$(touch escaped)"));
  EXPECT_FALSE(contains(finished.out + finished.err + shown, "\x1b"));
  EXPECT_EQ(output_of("find . -name '*escaped*'"), "");
}

TEST_F(Stranger, ARecordThatIsNoPlainFileOrIsHugeIsRefusedByName) {
  make_bundle();
  for (const auto& [make, cause] :
       std::map<std::string, std::string>{{"mkfifo", "not a plain file"},
                                          {"mkdir", "not a plain file"},
                                          {"ln -s /dev/zero", "not a plain file"},
                                          {"truncate -s 2T", "half of this host's memory"}}) {
    for (const char* file : {"local/*.json", "plan.jsonl"}) {
      const Finished finished = sh(kCapped + "rm -rf c; cp -r b c; file=$(echo c/" + file +
                                   "); rm $file; " + make + " $file; labbench report c");
      EXPECT_NE(finished.status, 0);
      EXPECT_TRUE(contains(finished.err, cause)) << make << " " << file;
    }
  }
}

TEST_F(Stranger, NothingIsWrittenThroughAFoldersLinks) {
  make_bundle();
  // The changed metric gives reparse something to write.
  output_of(
      R"(sed -i 's/"gflops": /&1/' b/local/*.json && mkdir -p b/.labbench/landing && cp b/local/* mine)");
  const std::string before = output_of("cksum mine/*");
  for (const auto& [link, target] :
       std::map<std::string, std::string>{{".labbench", "mine"},
                                          {".labbench/lock", "mine/new"},
                                          {".labbench/unfinished", "mine/file"},
                                          {".labbench/landing/local", "mine"},
                                          {".labbench/replaced", "mine"},
                                          {"local", "mine"}}) {
    const Finished finished = sh("rm -rf c; cp -r b c; rm -rf c/" + link + "; ln -s $PWD/" +
                                 target + " c/" + link + "; labbench reparse c");
    EXPECT_NE(finished.status, 0) << link;
    EXPECT_EQ(output_of("cksum mine/*"), before) << link;
  }
}

TEST_F(Stranger, NorThroughTheLinksOfABundleThatIsWorkedIn) {
  write_sweep("kernel: dense", "report: {tables: {runs: {table: roofline}}}");
  output_of("labbench run && labbench bundle out --output b && mkdir mine && echo dear >mine/file");
  const std::string before = output_of("cksum mine/*");
  for (const auto& [link, target] : std::map<std::string, std::string>{
           {"figures", "mine"},
           {"figures/roofline.dat", "mine/file"},
           {"figures/roofline.svg", "mine/new"},
           {"report", "mine"},
           {"results", "mine"},
           {"results/reproduced/.labbench/reproduction", "mine/file"}}) {
    const Finished finished = sh("rm -rf c; cp -r b c; mkdir -p $(dirname c/" + link +
                                 "); ln -s $PWD/" + target + " c/" + link +
                                 "; cd c; labbench verify .; labbench plot . --format svg; "
                                 "labbench report sweep.yaml; labbench reproduce .");
    EXPECT_TRUE(contains(finished.err, link + " is not listed"));
    EXPECT_EQ(output_of("cksum mine/*"), before) << link;
  }
}

TEST_F(Stranger, AnIndexCannotRepeatARunOrMakeATableThatFillsTheMemory) {
  write_sweep("batch: [1, 2]");
  output_of(
      "labbench run && labbench bundle out --output b && cp -r b c && sed -i '1p; 2d' "
      "c/plan.jsonl");
  EXPECT_TRUE(contains(sh("labbench verify c").err, "plan.jsonl:2: this run is listed twice"));
  if (LABBENCH_SANITIZED) return;
  // One wide cell pads every row.
  const std::string id = rows_of("labbench export b").at(0).text("id");
  const std::string record = read_file(folder.path() / "b/local" / (id + ".json"));
  for (int run = 0; run < 1000; ++run) {
    RunRecord copy = parse_record(record);
    copy.spec.id = std::to_string(run);
    copy.spec.labels.set("wide", std::string(run == 0 ? 2'000'000 : 1, 'x'));
    folder.write("d/local/" + copy.spec.id + ".json", print_record(copy));
  }
  EXPECT_TRUE(contains(sh(kCapped + "labbench report d").err, "more memory than labbench may use"));
}

TEST_F(Stranger, ABundlesSweepFileGivesThePapersPartsAndDoesNotSayWhere) {
  make_bundle();
  output_of("labbench report labbench.yaml --output theirs && rm -r out && mkdir in && mv b in");
  output_of(
      "labbench report in/b/sweep.yaml && cmp report/runs.tex theirs/runs.tex && test ! -e "
      "in/paper");
  const Finished escaping =
      sh("sed -i 's|runs:|../../runs:|' in/b/sweep.yaml && labbench report in/b/sweep.yaml");
  EXPECT_EQ(escaping.status, 2);
}

TEST_F(Stranger, WhatAFileManagerLeavesChangesNothing) {
  make_bundle();
  const std::string table = output_of("labbench report out");
  output_of(
      "touch b/.DS_Store b/local/._a.json out/local/._a.json out/.labbench/landing/.DS_Store");
  output_of("labbench verify b && labbench run && rm out/.labbench/plan");
  const Finished finished = sh("labbench report out");
  EXPECT_EQ(finished.out, table);
  EXPECT_EQ(finished.err, "");
}

}  // namespace
}  // namespace labbench::test
