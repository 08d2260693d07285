#include <cmath>

#include "tests/end_to_end/workspace.h"
#include "tests/support/recordings.h"

namespace labbench::test {
namespace {

// The real agent, on a fake tree of sensors.
class Sensors : public Workspace {
 protected:
  void SetUp() override { folder.write("root/var/tmp/.keep", ""); }

  void add_rapl() const {
    folder.write("root/sys/class/powercap/intel-rapl:0/name", "package-0\n");
    folder.write("root/sys/class/powercap/intel-rapl:0/energy_uj", "0\n");
    folder.write("root/sys/class/powercap/intel-rapl:0/max_energy_range_uj", "50000000\n");
  }

  static std::string with_fakes(const std::string& command) {
    return "LABBENCH_SYSTEM_ROOT=root FAKE_RAPL=energy_uj FAKE_VIDEOCORE=firmware "
           "LD_LIBRARY_PATH='" LABBENCH_BUILD
           "/tests' LD_PRELOAD='libpower_supply.so libvideocore.so' " +
           command;
  }

  Fields run_program(const std::string& seconds, const std::string& variables = "") {
    folder.write("labbench.yaml", "output: out\nsweeps: [{workload: command, argv: [sleep, " +
                                      seconds + "], rounds: 1}]");
    output_of(variables + " " + with_fakes("labbench run --fresh"));
    return exported().at("command");
  }
};

TEST_F(Sensors, EnergyIsTheKnownPowerTimesTheCallGrossAndAboveIdle) {
  add_rapl();
  write_sweep(
      "shape: 2048x1024, batch: 4, kernel: [dense, sparse], threads: 2, rounds: 3, sample_hz: 20");
  EXPECT_TRUE(contains(output_of(with_fakes("labbench run")),
                       "energy on local covers the CPU package, without DRAM (RAPL)"));
  const Fields row = exported().at("dense");
  EXPECT_NEAR(row.number("power_w"), 25, 1.5);
  EXPECT_NEAR(row.number("idle_power_w"), 5, 0.3);
  const RunRecord record = record_of(row);
  double call_s = 1;
  for (const Round& round : record.measurements[0].rounds) {
    call_s *= std::cbrt(static_cast<double>(round.energy.value().turn.timed_ns) / 1e9 /
                        static_cast<double>(round.energy->turn.calls));
  }
  EXPECT_NEAR(row.number("energy_j") / call_s, 25, 1.5);
  EXPECT_NEAR(row.number("net_energy_per_token_j") / call_s, 5, 0.4);
  EXPECT_LT(row.number("energy_lo_j"), row.number("energy_hi_j"));
  EXPECT_EQ(rows_of("labbench compare out --metric energy").at(0).integer("units"), 3);
  output_of("labbench plot out --format svg && grep -q 'energy (' figures/energy.svg");
  output_of("awk '!/^#/ && $2 > 23 && $2 < 27' figures/trace.dat | grep -q .");
  EXPECT_TRUE(contains(sh("labbench reparse out").err, "0 of 2 records changed"));
}

TEST_F(Sensors, WithNoFigureTheRecordSaysWhy) {
  const auto reason = [&](const std::string& settings) {
    write_sweep("rounds: 1, " + settings);
    output_of(with_fakes("labbench run --fresh"));
    EXPECT_FALSE(exported().at("dense").has("energy_j"));
    return record_of(exported().at("dense")).absent.text("energy_j");
  };
  EXPECT_TRUE(contains(reason(""), "no power sensor that covers its CPU"));
  add_rapl();
  EXPECT_EQ(reason("sensors: off"), "sensors are off");
  EXPECT_FALSE(record_of(exported().at("dense")).measurements[0].rounds[0].trace);
  EXPECT_TRUE(contains(reason("sample_hz: 0.1, cache: warm"), "too few samples"));
  EXPECT_TRUE(contains(reason("shape: 4x4"), "use `cache: warm`"));
}

TEST_F(Sensors, AKernelThatIsQuickerInItsEnergyTurnsIsFlaggedInEveryTable) {
  add_rapl();
  write_sweep("shape: 64x64, cache: warm, kernel: [dense, mine], rounds: 1",
              "roofs: off\nkernels: {mine: {library: '" LABBENCH_BUILD
              "/tests/libgallery.so', options: slow-in-turns}}");
  output_of(with_fakes("labbench run"));
  for (const char* table :
       {"report out --table roofline", "report out --table speedup", "report out --table parity",
        "report out --table energy", "report out --table start", "compare out"}) {
    EXPECT_TRUE(contains(output_of(std::string("labbench ") + table), "faster in the energy turns"))
        << table;
  }
}

TEST_F(Sensors, NvmlGivesAProgramsJoulesUnlessItIsTooShortForTheCounter) {
  const Fields row = run_program("2.5");
  EXPECT_NEAR(row.number("energy_j"), 200 * row.number("time_s"), 25);
  EXPECT_EQ(row.text("energy_covers"), "the board of the Fake GPU (NVML)");
  EXPECT_EQ(row.number("gpu_temperature_c"), 61);
  EXPECT_FALSE(contains(row.text("warnings"), "throttled"));

  const Fields brief = run_program("0.005", "FAKE_NVML=hot");
  EXPECT_FALSE(brief.has("energy_j"));
  EXPECT_TRUE(contains(brief.text("absent"), "too short for gpu0_energy"));
  EXPECT_TRUE(contains(brief.text("warnings"), "throttled: the GPU"));
}

TEST_F(Sensors, NvmlThatStartsAndSupportsNothingIsNoSensor) {
  EXPECT_TRUE(contains(run_program("0.2", "FAKE_NVML=jetson").text("absent"),
                       "NVML gives neither power nor energy"));
  add_rapl();
  const std::string findings = output_of("FAKE_NVML=jetson " + with_fakes("labbench doctor"));
  EXPECT_TRUE(contains(findings, "NVML gives neither"));
  EXPECT_TRUE(contains(findings, "rapl covers the CPU package"));
}

TEST_F(Sensors, AJetsonsInputRailGivesTheJoulesThatItsNvmlCannot) {
  const std::string chip = "root/sys/class/hwmon/hwmon0/";
  folder.write(chip + "name", "ina3221\n");
  folder.write(chip + "in1_label", "VDD_IN\n");
  folder.write(chip + "in1_input", "5000\n");
  folder.write(chip + "curr1_input", "2000\n");
  const Fields row = run_program("2.5", "FAKE_NVML=jetson");
  EXPECT_NEAR(row.number("energy_j") / row.number("time_s"), 10, 0.1);
  EXPECT_EQ(row.text("energy_covers"), "the whole module (INA3221 VDD_IN)");
}

TEST_F(Sensors, APiIsAskedThroughItsMailboxAndItsFirmwareOverrulesCpufreq) {
  SKIP_WITHOUT_RECORDINGS();
  folder.write("root/dev/vcio", "");
  folder.write("firmware/pmic_read_adc", recording("pi5-pmic_read_adc-load.txt"));
  folder.write("firmware/get_throttled", recording("pi-get_throttled-hot.txt"));
  folder.write("firmware/measure_clock arm", "frequency(0)=1500000000\n");
  for (const char* cpu : {"0", "1"})
    folder.write(std::string("root/sys/devices/system/cpu/cpu") + cpu + "/cpufreq/scaling_cur_freq",
                 "2400000\n");
  write_sweep("shape: 1024x1024, batch: 64, cache: warm");
  output_of(with_fakes("labbench run"));
  const Fields row = exported().at("dense");
  EXPECT_NEAR(row.number("power_w"), 10.80, 0.005);
  EXPECT_EQ(row.number("clock_mhz"), 1500);
  EXPECT_TRUE(contains(row.text("warnings"), "throttled"));
  EXPECT_TRUE(contains(row.text("absent"), "no more power than the idle machine"));
}

}  // namespace
}  // namespace labbench::test
