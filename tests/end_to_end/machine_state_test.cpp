#include <csignal>
#include <sstream>

#include "agent/system/affinity.h"
#include "tests/end_to_end/bench.h"

namespace labbench::test {
namespace {

constexpr const char* kPolicy = "root/sys/devices/system/cpu/cpufreq/policy0/";
constexpr const char* kOriginal = "ondemand\n600000\n2400000\n";

class MachineState : public Workspace {
 protected:
  void SetUp() override {
    for (const auto& [file, text] : std::map<std::string, std::string>{
             {"scaling_governor", "ondemand"},
             {"scaling_available_governors", "ondemand performance powersave"},
             {"scaling_min_freq", "600000"},
             {"scaling_max_freq", "2400000"},
             {"cpuinfo_min_freq", "600000"},
             {"cpuinfo_max_freq", "2400000"}}) {
      folder.write(kPolicy + file, text + "\n");
    }
    for (const int cpu : agent::allowed_cpus()) {
      const auto place =
          folder.path() / "root/sys/devices/system/cpu" / ("cpu" + std::to_string(cpu));
      std::filesystem::create_directories(place);
      std::filesystem::create_symlink("../cpufreq/policy0", place / "cpufreq");
    }
    folder.write("show", std::string("cd ") + kPolicy +
                             "; cat scaling_governor scaling_min_freq scaling_max_freq");
  }

  static constexpr const char* kTop =
      "roofs: off\ndevices: {local: {env: {LABBENCH_SYSTEM_ROOT: root}}}";

  void write_program(const std::string& script, const std::string& settings) const {
    folder.write(
        "labbench.yaml",
        std::string(kTop) +
            "\noutput: out\ndefaults: {rounds: 1}\nsweeps: [{workload: command, argv: [sh, -c, '" +
            script + "'], " + settings + "}]");
  }

  void set_temperature(const std::string& millidegrees) const {
    folder.write("root/sys/class/thermal/thermal_zone0/type", "cpu-thermal");
    folder.write("root/sys/class/thermal/thermal_zone0/temp", millidegrees);
  }

  Fields only_row(int status = 1) {
    EXPECT_EQ(sh("labbench run --fresh").status, status);
    return rows_of("labbench export out").at(0);
  }
};

TEST_F(MachineState, EachRunHasItsGovernorAndClockAndTheOriginalsComeBack) {
  write_program(
      "echo $(sh show) >>seen",
      "governor: [performance, Powersave], frequency: [1.5GHz, 600 MHz], interleave: [governor]");
  output_of("labbench run");
  EXPECT_EQ(output_of("sort seen"),
            "performance 1500000 1500000\nperformance 600000 600000\npowersave 1500000 "
            "1500000\npowersave 600000 600000\n");
  EXPECT_TRUE(eventually([&] { return output_of("sh show; ls root/var/tmp") == kOriginal; }));
}

TEST_F(MachineState, SettingsComeBackWhenTheAgentIsKilled) {
  // The program's parent is the worker, whose parent is the agent.
  write_program("grep -q performance " + std::string(kPolicy) +
                    "scaling_governor && kill -9 $(ps -o ppid= -p $PPID)",
                "governor: performance");
  EXPECT_EQ(only_row().text("reason"), "transport");
  EXPECT_TRUE(eventually([&] { return output_of("sh show") == kOriginal; }));
}

TEST_F(MachineState, TheNextAgentRestoresWhatAKilledOneAndItsGuardianLeft) {
  write_program(
      "agent=$(ps -o ppid= -p $PPID); echo $(pgrep -P $agent -f guard) $agent >pids; sleep 100",
      "frequency: 1GHz");
  const pid_t host = start("exec labbench run");
  ASSERT_TRUE(eventually([&] { return read_file(folder.path() / "pids").ends_with('\n'); }));
  kill(host, SIGSTOP);
  output_of("kill -9 $(cat pids)");
  kill(host, SIGKILL);
  wait_for(host);
  EXPECT_EQ(output_of("sh show"), "ondemand\n1000000\n1000000\n");
  write_sweep("", kTop);
  output_of("labbench run");
  EXPECT_EQ(output_of("sh show"), kOriginal);
}

TEST_F(MachineState, ASettingThatDoesNotTakeOrDoesNotLastFailsTheRun) {
  write_program("echo powersave >" + std::string(kPolicy) + "scaling_governor",
                "governor: performance");
  EXPECT_TRUE(contains(only_row().text("detail"), "something else changed the setting"));

  folder.write(std::string(kPolicy) + "scaling_cur_freq", "600000\n");
  write_sweep("frequency: 2GHz, shape: 1024x1024, batch: 64, sample_hz: 200", kTop);
  EXPECT_TRUE(
      contains(only_row().text("detail"), "did not take: the CPU ran at 600 MHz, not 2000"));

  output_of(std::string("ln -sf /dev/null ") + kPolicy + "scaling_governor");
  write_sweep("governor: performance", kTop);
  EXPECT_TRUE(contains(only_row().text("detail"), "did not take"));
}

TEST_F(MachineState, WhatTheDeviceLacksIsUnsupportedAndNamed) {
  for (const auto& [settings, detail] :
       std::map<std::string, std::string>{{"governor: turbo", "it offers ondemand performance"},
                                          {"frequency: 3GHz", "600 to 2400 MHz"},
                                          {"cores: 8000", "are not all there"},
                                          {"cooldown: 50C", "needs a temperature sensor"},
                                          {"start: disk", "reads no file"},
                                          {"before: [no-such-program]", "no executable"}}) {
    write_sweep(settings, kTop);
    const Fields row = only_row();
    EXPECT_EQ(row.text("status"), "unsupported") << settings;
    EXPECT_TRUE(contains(row.text("detail"), detail));
  }
}

TEST_F(MachineState, CoresPlaceAKernelsThreadsItsRoofAndAProgram) {
  const int cpu = agent::allowed_cpus().front();
  write_sweep("threads: all, cores: [[" + std::to_string(cpu) + "]]", "");
  output_of("labbench run");
  for (const auto& [name, row] : exported())
    EXPECT_EQ(record_of(row).measurements[0].facts.value().cpus, std::vector{cpu}) << name;
  write_program("grep Cpus_allowed_list /proc/self/status >seen", "cores: " + std::to_string(cpu));
  output_of("labbench run");
  EXPECT_EQ(output_of("cut -f2 seen"), std::to_string(cpu) + "\n");
}

TEST_F(MachineState, CooldownWaitsForItsTemperatureOrFails) {
  set_temperature("70000");
  write_sweep("cooldown: 55 °C, timeout: 300ms", kTop);
  EXPECT_TRUE(contains(only_row().text("detail"), "the temperature is 70 C, not 55 C"));

  write_program("cat root/sys/class/thermal/*/temp >seen",
                "cooldown: 55C, before: [touch, waiting]");
  const pid_t host = start("labbench run");
  ASSERT_TRUE(eventually([&] { return exists(folder.path() / "waiting"); }));
  output_of("sleep 0.3");
  set_temperature("54000");
  EXPECT_EQ(wait_for(host).status, 0);
  EXPECT_EQ(output_of("cat seen"), "54000");
}

TEST_F(MachineState, SustainRunsEachKernelAloneAndSaysIfItWasTooShort) {
  set_temperature("60000");
  write_sweep("kernel: [dense, csr], cache: warm, sustain: 600ms", kTop);
  output_of("labbench run");
  const Fields dense = exported().at("dense");
  EXPECT_GE(dense.number("sustain_s"), 0.5);
  EXPECT_TRUE(contains(dense.text("warnings"), "not yet steady"));
  EXPECT_NE(record_of(dense).measurements[0].heat,
            record_of(exported().at("csr")).measurements[0].heat);
}

TEST_F(MachineState, EachStartFollowsItsBeforeAndItsIdleTimeAndHasIntervals) {
  write_sweep(
      "kernel: [dense, openblas], rounds: 3, idle: 200ms, before: [sh, -c, 'date +%s.%N >>seen']",
      kTop);
  EXPECT_TRUE(contains(output_of("labbench run"), "first call ("));
  std::istringstream times(output_of("cat seen"));
  int starts = 0;
  for (double last = 0, now = 0; times >> now; last = now, ++starts) EXPECT_GT(now - last, 0.2);
  EXPECT_EQ(starts, 6);
  const Fields row = exported().at("openblas");
  EXPECT_EQ(row.text("start"), "process");
  EXPECT_GT(row.number("load_s"), row.number("prepare_s"));
  for (const std::string stem : {"load", "first_call"})
    EXPECT_LT(row.number(stem + "_lo_s"), row.number(stem + "_hi_s"));

  write_sweep("before: [sh, -c, 'exit 3']", kTop);
  EXPECT_TRUE(contains(only_row().text("detail"), "before: sh exited with status 3"));
}

TEST_F(MachineState, AStartFromDiskFindsItsFilesEvicted) {
  if (output_of("stat -fc %T .") == "tmpfs\n") GTEST_SKIP() << "the scratch folder is on no disk";
  folder.write("model", std::string(1 << 20, 'x'));
  write_program("echo $LABBENCH_START $(fincore -nbo RES model) >>seen; cat model >/dev/null",
                "files: [model], start: [disk, process], rounds: 2, before: [cat, model]");
  output_of("labbench run");
  EXPECT_EQ(output_of("sort seen"), "disk 0\ndisk 0\nprocess 1048576\nprocess 1048576\n");
}

TEST_F(MachineState, ForeignLoadMarksTheRun) {
  write_program("sleep 1", "");
  EXPECT_TRUE(contains(output_of("while :; do :; done & labbench run; kill $!"), "foreign load"));
}

}  // namespace
}  // namespace labbench::test
