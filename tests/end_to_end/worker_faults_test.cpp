#include <array>
#include <csignal>
#include <sstream>

#include "tests/end_to_end/bench.h"

namespace labbench::test {
namespace {

class WorkerFault : public Workspace {
 protected:
  void SetUp() override {
    output_of("mkdir lib && cp '" LABBENCH_BUILD "/tests/libopenblas.so.0' lib");
  }

  void write_sweep_with(const std::string& fault, const std::string& settings = "timeout: 60s") {
    write_sweep(
        "kernel: [dense, openblas], batch: [1, 3], " + settings,
        "roofs: off\ndevices: {local: {env: {LD_LIBRARY_PATH: lib, FAKE_BLAS: " + fault + "}}}");
  }

  void expect_failure(const std::string& fault, const std::string& reason,
                      const std::string& detail, const std::string& settings = "") {
    write_sweep_with(fault, settings);
    EXPECT_EQ(sh("labbench run").status, 1);
    EXPECT_EQ(rows_of("labbench export out --where kernel=dense --where status=ok").size(), 2);
    const auto failed = rows_of("labbench export out --where status=failed");
    ASSERT_EQ(failed.size(), 2);
    EXPECT_EQ(failed[1].text("reason"), reason);
    EXPECT_TRUE(contains(failed[1].text("detail"), detail));
    EXPECT_FALSE(failed[1].has("time_s"));
  }

  // The worker and its agent, once the worker hangs.
  std::array<std::string, 2> hanging_processes() {
    const auto text = [&] { return read_file(folder.path() / "hanging"); };
    EXPECT_TRUE(eventually([&] { return text().ends_with('\n'); }));
    std::array<std::string, 2> pids;
    std::istringstream(text()) >> pids[0] >> pids[1];
    return pids;
  }
};

TEST_F(WorkerFault, ACrashIsOneFailedRecord) { expect_failure("crash", "crashed", "signal 6"); }
TEST_F(WorkerFault, AnExitIsOneFailedRecord) { expect_failure("exit", "crashed", "status 3"); }
TEST_F(WorkerFault, AWrongOutputIsOneFailedRecord) {
  expect_failure("wrong", "wrong-result", "is off by");
}
TEST_F(WorkerFault, AnUnwrittenOutputIsOneFailedRecord) {
  expect_failure("skip", "wrong-result", "NaN");
}

TEST_F(WorkerFault, AHangIsOneFailedRecord) {
  expect_failure("hang", "timeout", "a call took longer than 1 s", "timeout: 1s");
}

TEST_F(WorkerFault, AFailedAllocationIsOneFailedRecord) {
  if (LABBENCH_SANITIZED) GTEST_SKIP() << "sanitizers cannot run under an address-space limit";
  expect_failure("starve", "out-of-memory", "allocation failed");
}

TEST_F(WorkerFault, BeingKilledForMemoryIsOneFailedRecord) {
  // Inside the test's own group, so whatever limits that has still apply.
  const std::string group =
      "group=/sys/fs/cgroup/memory$(sed -n 's/.*:memory://p' /proc/self/cgroup)/" +
      folder.path().filename().string() + "; ";
  if (sh(group + "mkdir $group").status != 0) GTEST_SKIP() << "it needs root and cgroup v1";
  write_sweep_with("hoard");
  EXPECT_EQ(sh(group + "echo 400M >$group/memory.limit_in_bytes; echo 0 >$group/memory.swappiness; "
                       "echo $$ >$group/cgroup.procs; labbench run")
                .status,
            1);
  EXPECT_TRUE(eventually([&] { return sh(group + "rmdir $group").status == 0; }));
  EXPECT_EQ(exported()["openblas"].text("reason"), "out-of-memory");
  EXPECT_EQ(record_of(exported()["dense"]).environment.value().memory_limit_bytes, 400 << 20);
  EXPECT_EQ(exported()["dense"].text("status"), "ok");
}

TEST_F(WorkerFault, AFailureStaysUntilItIsRetriedAndIsThenMovedAside) {
  expect_failure("crash", "crashed", "");
  write_sweep_with("none");
  const auto before = record_files();
  EXPECT_EQ(sh("labbench run").status, 1);
  EXPECT_EQ(record_files(), before);
  output_of("labbench run --retry-failed");
  EXPECT_EQ(output_of("grep -l crashed out/.labbench/replaced/local/* | wc -l"), "2\n");
}

TEST_F(WorkerFault, ALostAgentCostsItsHeatWhichTheNextRunMeasures) {
  write_sweep_with("kill-agent", "exclude: {kernel: openblas, batch: 3}");
  EXPECT_EQ(sh("labbench run").status, 1);
  EXPECT_EQ(rows_of("labbench export out --where reason=transport").size(), 2);
  EXPECT_EQ(rows_of("labbench export out --where status=ok").size(), 1);
  write_sweep_with("none");
  output_of("labbench run");
}

TEST_F(WorkerFault, ABaselineThatCrashesOnRejoiningKeepsItsRecordAndFailsTheRun) {
  const std::string top = "roofs: off\ndevices: {local: {env: {LD_LIBRARY_PATH: lib}}}";
  write_sweep("kernel: openblas", top);
  output_of("labbench run");
  write_sweep("kernel: [openblas, dense]", top);
  const Finished run = sh("FAKE_BLAS=crash labbench run --table speedup");
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(contains(run.out, "one of the two failed when they took turns"));
  EXPECT_EQ(exported()["openblas"].text("status"), "ok");
  output_of("labbench run --retry-failed");
}

TEST_F(WorkerFault, AChangedEnvIsAnotherEnvironmentAndALostAgentCostsNoOldRecord) {
  write_sweep_with("none");
  output_of("labbench run");
  const auto before = record_files();
  write_sweep_with("kill-agent");
  EXPECT_TRUE(contains(sh("labbench run").err, "the device's env changed"));
  EXPECT_EQ(sh("labbench run --refresh").status, 1);
  EXPECT_EQ(sh("LABBENCH_AGENT=absent labbench run --fresh").status, 1);
  EXPECT_EQ(record_files(), before);
}

TEST_F(WorkerFault, AThreadCountThatDidNotApplyIsNotRecorded) {
  write_sweep_with("none", "threads: 3");
  output_of("labbench run");
  EXPECT_TRUE(contains(exported()["openblas"].text("detail"), "gives 2 threads, not 3"));
}

TEST_F(WorkerFault, AChangedLibraryIsMeasuredAgain) {
  write_sweep_with("none");
  output_of("labbench run");
  const RunRecord before = record_of(exported()["openblas"]);
  output_of("echo >>lib/libopenblas.so.0 && labbench run");
  const RunRecord after = record_of(exported()["openblas"]);
  EXPECT_NE(after.files.at(0).sha256, before.files.at(0).sha256);
  ASSERT_EQ(after.measurements.size(), 1);
  EXPECT_EQ(after.measurements[0].heat, record_of(exported()["dense"]).measurements.at(1).heat);
}

TEST_F(WorkerFault, NeitherAgentNorWorkerOutlivesAKilledHost) {
  write_sweep_with("hang");
  const pid_t host = start("exec labbench run");
  const auto pids = hanging_processes();
  const std::string workers =
      output_of("cat /proc/" + pids[1] + "/task/*/children 2>/dev/null || true");
  kill(host, SIGKILL);
  wait_for(host);
  std::istringstream all(pids[0] + " " + pids[1] + " " + workers);
  for (std::string pid; all >> pid;)
    EXPECT_TRUE(eventually([&] { return has_ended(std::stoi(pid)); })) << pid;
}

TEST_F(WorkerFault, CtrlCEndsEvenAHungHeatAndRecordsNothingOfIt) {
  write_sweep_with("hang");
  const pid_t host = start("exec labbench run");
  hanging_processes();
  kill(host, SIGINT);
  EXPECT_EQ(wait_for(host).status, 130);
  EXPECT_TRUE(record_files().empty());
}

TEST_F(WorkerFault, ASecondRunIsRefusedOnOneFolderAndWaitsOnOneMachine) {
  write_sweep_with("hang");
  const pid_t first = start("exec labbench run");
  hanging_processes();
  write_sweep_with("none");
  const Finished same_folder = sh("labbench run");
  EXPECT_EQ(same_folder.status, 1);
  EXPECT_TRUE(contains(same_folder.err, "another labbench is writing to out"));
  EXPECT_TRUE(contains(output_of("labbench status out"), "running it now"));

  const pid_t second = start("exec labbench run --output other");
  EXPECT_TRUE(eventually([&] {
    return contains(read_file(folder.path() / (std::to_string(second) + ".err")),
                    "waiting for another");
  }));
  kill(first, SIGKILL);
  wait_for(first);
  EXPECT_EQ(wait_for(second).status, 0);
}

}  // namespace
}  // namespace labbench::test
