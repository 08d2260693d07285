#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

class Program : public Workspace {
 protected:
  void write_program(const std::string& settings) const {
    folder.write(
        "labbench.yaml",
        "output: out\ndefaults: {workload: command, rounds: 3}\nsweeps: [{" + settings + "}]\n");
  }

  Fields failure_of(const std::string& settings) {
    write_program(settings);
    EXPECT_EQ(sh("labbench run").status, 1);
    return exported()["command"];
  }
};

TEST_F(Program, GetsItsAxesAsTypedOnceARound) {
  write_program(
      R"x(argv: [sh, -c, 'echo "$0|$LABBENCH_SIZE" >>seen', "<{size}>{other}"], with: {size: [1, 1.10, "a $(b) {size}"]})x");
  output_of("labbench run");
  EXPECT_EQ(output_of("uniq -c seen | sed 's/^ *//'"),
            "3 <1>{other}|1\n3 <1.10>{other}|1.10\n3 <a $(b) {size}>{other}|a $(b) {size}\n");
  EXPECT_EQ(rows_of("labbench report out --where size=1.10").size(), 1);
}

TEST_F(Program, MetricsArePickedFromItsOutputAndCanBeMendedWithoutRunningIt) {
  folder.write("bench",
               "#!/bin/sh\necho x >>calls; echo took 7.5 ms; echo '{\"a\": [{\"tps\": '$(wc -l "
               "<calls)'}]}'\n");
  write_program("argv: [./bench], metrics: {tps: /a/0/tps, ms: {regex: 'tok (.*) ms'}}");
  EXPECT_TRUE(contains(output_of("chmod +x bench; labbench run"), "finds no number"));
  Fields row = exported()["command"];
  EXPECT_EQ(row.number("tps"), 2);
  EXPECT_NEAR(row.number("tps_hi"), 4.484, 1e-3);
  EXPECT_FALSE(row.has("ms"));
  EXPECT_EQ(row.text("check"), "none");
  write_program("argv: [./bench], metrics: {ms: {regex: 'took (.*) ms'}}");
  EXPECT_EQ(output_of("labbench run >&2; wc -l <calls"), "3\n");
  EXPECT_EQ(exported()["command"].number("ms"), 7.5);
}

TEST_F(Program, PeakMemoryIsTheProgramsOwn) {
  write_program(
      "argv: [dd, if=/dev/zero, of=/dev/null, count=1, 'bs={size}M'], with: {size: [100]}");
  output_of("labbench run");
  EXPECT_NEAR(exported()["command"].number("peak_memory_bytes") / (1 << 20), 105, 5);
}

TEST_F(Program, ThatFailsIsAFailedRecordWithItsLastWords) {
  EXPECT_TRUE(contains(failure_of("argv: [sh, -c, 'echo no licence >&2; exit 7']").text("detail"),
                       "status 7: no licence"));
  EXPECT_EQ(failure_of("argv: [sh, -c, 'kill -SEGV $$']").text("reason"), "crashed");
  EXPECT_EQ(failure_of("argv: [yes], timeout: 100ms").text("reason"), "timeout");
  EXPECT_EQ(failure_of("argv: [no-such-tool]").text("status"), "unsupported");
}

TEST_F(Program, LeavesNothingRunning) {
  write_program("argv: [sh, -c, 'setsid sleep 500 & echo $! >left; sleep 0.2'], rounds: 1");
  output_of("labbench run");
  EXPECT_TRUE(
      eventually([&] { return sh("grep -q ') [^Z]' /proc/$(cat left)/stat").status != 0; }));
}

TEST_F(Program, ThatChangesDuringACampaignIsNotRecordedUnderItsOldHash) {
  folder.write("tools/bench", "#!/bin/sh\necho '#' >>$0\n");
  write_program("argv: [bench], rounds: 1, with: {n: [1, 2]}");
  output_of("chmod +x tools/bench; PATH=$PWD/tools:$PATH labbench run");
  EXPECT_TRUE(contains(rows_of("labbench export out").at(1).text("detail"), "changed while"));
}

TEST_F(Program, ThatPrintsASecretDoesNotGetItStored) {
  write_program(
      "argv: [sh, -c, 'echo $HF_TOKEN $MAX_TOKENS; echo $HF_TOKEN >&2; exit {status_code}'], "
      "with: {status_code: [0, 1]}, metrics: {n: ' (\\d+)'}");
  EXPECT_EQ(
      sh("HF_TOKEN=hunter2 MAX_TOKENS=131072 labbench run >log 2>&1; grep -r hunter2 log out").out,
      "");
  EXPECT_EQ(rows_of("labbench export out").at(0).number("n"), 131072);
}

TEST_F(Program, ThatPrintsASecretWhereItsOutputIsCutDoesNotGetItsTailStored) {
  folder.write("bench", "#!/bin/sh\nprintf $HF_TOKEN; yes | head -c $((256 * 1024 - 8))\n");
  write_program("argv: [./bench], rounds: 1");
  output_of("chmod +x bench; HF_TOKEN=open-sesame-now labbench run");
  const RunRecord record = record_of(exported()["command"]);
  const Invocation& invocation = record.measurements.at(0).rounds.at(0).invocation.value();
  EXPECT_TRUE(invocation.output_cut);
  EXPECT_EQ(invocation.output.substr(0, 8), "y\ny\ny\ny\n");
}

TEST_F(Program, ThatChangedOnTheDeviceIsMeasuredAgain) {
  folder.write("tools/bench", "#!/bin/sh\necho x >>calls\n");
  write_program("argv: [bench]");
  EXPECT_EQ(output_of("chmod +x tools/bench; PATH=$PWD/tools:$PATH; labbench run >&2; labbench run "
                      ">&2; wc -l <calls; "
                      "echo >>tools/bench; labbench run >&2; wc -l <calls"),
            "3\n6\n");
}

}  // namespace
}  // namespace labbench::test
