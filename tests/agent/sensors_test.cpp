#include "agent/sensors/sensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cmath>

#include "agent/protocol/metering.h"
#include "agent/state/steady_state.h"
#include "analysis/metrics.h"
#include "analysis/traces.h"
#include "tests/support/recordings.h"
#include "tests/support/records.h"

namespace labbench::agent {
namespace {

using test::contains;
using test::recording;

// From files below a root, through the agent's sensors, to the host's figures.
class Sensing : public testing::Test {
 protected:
  void zone(const std::string& folder, const std::string& name, double microjoules = 0) const {
    root.write("sys/class/powercap/" + folder + "/name", name);
    count(folder, microjoules);
  }
  void count(const std::string& folder, double microjoules) const {
    root.write("sys/class/powercap/" + folder + "/energy_uj", fmt::format("{:.0f}\n", microjoules));
  }
  void hwmon(const std::string& file, const std::string& text) const {
    root.write("sys/class/hwmon/hwmon3/" + file, text);
  }

  void find(const Watched& watched = {{0}}) { sensors = find_sensors(root.path(), watched); }
  void find_pi() {
    find_raspberry_pi([this](const std::string& command) { return replies[command]; }, sensors);
  }

  // A second after the last.
  void sample(int times = 1) {
    while (times-- > 0)
      trace.samples.push_back({std::ssize(trace.samples) * 1'000'000'000, sensors.read(true)});
  }

  [[nodiscard]] Power power(const std::string& meter) const {
    const SensorFacts& facts = sensors.facts();
    const auto found = std::ranges::find(facts.meters, meter, &Meter::name);
    if (found == facts.meters.end()) return {.lack = "no such meter"};
    return mean_power(facts, *found, trace, {0, trace.samples.back().at_ns, true});
  }

  // Of a run whose timing turns and energy turn both have the trace.
  [[nodiscard]] RunRecord record() const {
    Measurement measurement = test::measurement_of("heat", {1});
    measurement.facts->sensors = sensors.facts();
    measurement.rounds[0].trace = trace;
    measurement.rounds[0].energy = {
        {-1'000'000'000, std::ssize(trace.samples), std::ssize(trace.samples) * 1'000'000'000},
        trace};
    return test::record_of("dense", {measurement});
  }
  [[nodiscard]] std::string warnings() const {
    return fmt::format("{}", fmt::join(record().warnings, "; "));
  }

  test::Scratch root;
  Sensors sensors;
  Trace trace;
  std::map<std::string, std::string> replies;
};

TEST_F(Sensing, OverlappingRaplZonesAreNeverAdded) {
  SKIP_WITHOUT_RECORDINGS();
  test::write_listing(root, recording("powercap-names-psys-mmio.txt"));
  const std::map<std::string, double> watts{{"intel-rapl:1", 9.61},
                                            {"intel-rapl:0", 3.78},
                                            {"intel-rapl:0:0", 0.84},
                                            {"intel-rapl:0:1", 0.21},
                                            {"intel-rapl-mmio:0", 3.78}};
  for (int second = 0; second < 4; ++second) {
    for (const auto& [folder, its_watts] : watts) count(folder, its_watts * second * 1e6);
    if (second == 0) find();
    sample();
  }
  EXPECT_NEAR(record().metrics.number("energy_j"), 3.78, 1e-9);
  EXPECT_NEAR(record().metrics.number("energy_psys_j"), 9.61, 1e-9);
  EXPECT_EQ(record().metrics.text("energy_covers"), "the CPU package, without DRAM (RAPL)");
}

TEST_F(Sensing, DramIsAddedToItsPackageAndBothAreShown) {
  for (int second = 0; second < 4; ++second) {
    zone("intel-rapl:a", "package-0", 10e6 * second);
    zone("intel-rapl:a:0", "dram", 2e6 * second);
    if (second == 0) find();
    sample();
  }
  const Fields metrics = record().metrics;
  EXPECT_NEAR(metrics.number("energy_j"), 12, 1e-9);
  EXPECT_NEAR(metrics.number("energy_per_token_j"), 1.2, 1e-9);
  EXPECT_NEAR(metrics.number("energy_package_0_j"), 10, 1e-9);
  EXPECT_NEAR(metrics.number("energy_package_0_dram_j"), 2, 1e-9);
}

TEST_F(Sensing, FourZonesNamedDramStayFour) {
  SKIP_WITHOUT_RECORDINGS();
  const std::string text = recording("powercap-4socket-dram.txt");
  const auto lines = split(text, '\n');
  for (int second = 0; second < 2; ++second) {
    for (int socket = 0; socket < 4; ++socket) {
      zone(fmt::format("intel-rapl:{}", socket), fmt::format("package-{}", socket));
      zone(fmt::format("intel-rapl:{}:0", socket), std::string(lines[3 + socket]),
           leading_number<double>(lines[7 + socket]).value() + second * 1e6);
    }
    if (second == 0) find();
    sample();
  }
  EXPECT_EQ(sensors.facts().channels.size(), 8);
  EXPECT_NEAR(power("rapl").watts.value(), 4, 1e-6);
}

TEST_F(Sensing, ACounterThatWrapsIsAccumulated) {
  SKIP_WITHOUT_RECORDINGS();
  test::write_listing(root, recording("powercap-client-procfs-fixture.txt"));
  find();
  for (const double reading : {262143000000.0, 500000.0}) {
    count("intel-rapl:0", reading);
    sample();
  }
  EXPECT_NEAR(power("rapl").watts.value(), 0.82885, 1e-6);
}

TEST_F(Sensing, AFallWithNoRangeOrAFailedReadIsNeitherNegativeNorZero) {
  zone("intel-rapl:0", "package-0", 9e6);
  find();
  sample();
  count("intel-rapl:0", 1e6);
  sample();
  EXPECT_TRUE(contains(power("rapl").lack, "too few usable samples"));
  root.write("sys/class/powercap/intel-rapl:0/energy_uj", "");
  sample();
  EXPECT_TRUE(std::isnan(trace.samples.back().values[0]));
  count("intel-rapl:0", 11e6);
  sample();
  EXPECT_NEAR(power("rapl").watts.value(), 5, 1e-9);
  EXPECT_TRUE(std::isnan(
      parse_record(print_record(record())).measurements[0].rounds[0].trace->samples[2].values[0]));
}

TEST_F(Sensing, ACounterThatIsUnreadableOrStandsStillGivesNoFigureAndTheReason) {
  root.write("sys/class/powercap/intel-rapl:0/name", "package-0");
  find();
  sample(2);
  EXPECT_TRUE(contains(record().absent.text("energy_j"), "chmod a+r"));
  count("intel-rapl:0", 7);
  find();
  trace = {};
  sample(4);
  EXPECT_TRUE(contains(record().absent.text("energy_j"), "reads no power at all"));
  EXPECT_FALSE(record().metrics.has("energy_j"));
}

TEST_F(Sensing, AJetsonsInputRailAloneIsTheTotal) {
  hwmon("name", "ina3221");
  for (const auto& [number, label] :
       {std::pair{"1", "POM_5V_IN"}, {"2", "POM_5V_GPU"}, {"3", "POM_5V_CPU"}, {"4", "sum"}}) {
    hwmon(fmt::format("in{}_label", number), label);
    hwmon(fmt::format("in{}_input", number), "5000");
    hwmon(fmt::format("curr{}_input", number), number[0] == '1' ? "1200" : "400");
  }
  find();
  sample(4);
  EXPECT_TRUE(contains(power("jetson").lack, "too few"));
  sample();
  EXPECT_NEAR(power("jetson").watts.value(), 6, 1e-9);
}

TEST_F(Sensing, AnAmdGpuIsReadOnlyForWorkThatMayUseItAndNeverWoken) {
  hwmon("name", "amdgpu");
  hwmon("power1_average", "95000000");
  hwmon("freq1_input", "2100000000");
  find();
  EXPECT_EQ(main_meter(sensors.facts()), nullptr);
  find({{0}, false, true});
  sample(5);
  EXPECT_NEAR(power("gpu0").watts.value(), 95, 1e-9);
  EXPECT_NEAR(record().metrics.number("gpu_clock_mhz"), 2100, 1e-9);
  hwmon("device/power/runtime_status", "suspended");
  EXPECT_TRUE(std::isnan(sensors.read(true).at(1)));
}

TEST_F(Sensing, CoretempGivesEachPackagesTemperature) {
  SKIP_WITHOUT_RECORDINGS();
  test::write_listing(root, recording("hwmon-coretemp-node_exporter-fixture.txt"));
  std::filesystem::create_directories(root.path() / "sys/class/hwmon");
  for (const char* chip : {"0", "1"}) {
    std::filesystem::create_symlink(
        root.path() / fmt::format("sys/devices/platform/coretemp.{0}/hwmon/hwmon{0}", chip),
        root.path() / fmt::format("sys/class/hwmon/hwmon{}", chip));
  }
  root.write("sys/class/thermal/thermal_zone0/type", "iwlwifi_1");
  root.write("sys/class/thermal/thermal_zone0/temp", "70000");
  find();
  sample(2);
  EXPECT_EQ(sensors.facts().channels.size(), 3);
  EXPECT_EQ(sensors.hottest_celsius(), 55);
  EXPECT_EQ(record().metrics.number("temperature_c"), 55);
}

TEST_F(Sensing, ThrottleCountersCountOnceForSiblingsAndOnlyWhenTheyRise) {
  const auto write = [&](const std::string& events) {
    for (const char* cpu : {"sys/devices/system/cpu/cpu0/", "sys/devices/system/cpu/cpu1/"}) {
      root.write(cpu + std::string("topology/thread_siblings_list"), "0-1");
      root.write(cpu + std::string("thermal_throttle/core_throttle_count"), events);
    }
  };
  write("40");
  find({{0, 1}});
  sample(2);
  EXPECT_EQ(trace.samples[0].values, std::vector{40.0});
  EXPECT_EQ(warnings(), "");
  write("41");
  sample();
  EXPECT_TRUE(contains(warnings(), "throttled"));
}

TEST_F(Sensing, APi5sPowerIsTheSumOfItsTwelveRails) {
  SKIP_WITHOUT_RECORDINGS();
  replies["pmic_read_adc"] = recording("pi5-pmic_read_adc-idle.txt");
  find_pi();
  sample(5);
  EXPECT_EQ(sensors.facts().channels.size(), 12);
  EXPECT_NEAR(power("pmic").watts.value(), 1.77, 0.005);
  trace = {};
  replies["pmic_read_adc"] = recording("pi5-pmic_read_adc-load.txt");
  sample(5);
  EXPECT_NEAR(power("pmic").watts.value(), 10.80, 0.005);
  trace = {};
  replies["pmic_read_adc"].resize(600);
  sample(5);
  EXPECT_FALSE(power("pmic").watts);
}

TEST_F(Sensing, APisClockIsTheFirmwaresAndCanExceed31Bits) {
  SKIP_WITHOUT_RECORDINGS();
  replies = {{"measure_clock arm",
              std::string(split(recording("pi5-measure_clock-and-temp.txt"), '\n').at(4))},
             {"get_throttled", recording("pi-get_throttled-hot.txt")},
             {"pmic_read_adc", "bad argument"}};
  find_pi();
  sample(3);
  EXPECT_NEAR(record().metrics.number("clock_mhz"), 2256.007936, 1e-6);
  EXPECT_EQ(warnings(), "throttled: the firmware lowered the CPU's clock");
}

TEST_F(Sensing, APisHistoryBitsCountOnlyIfNewAndBit2NeedNotBeHeat) {
  SKIP_WITHOUT_RECORDINGS();
  const std::string text = recording("pi3-get_throttled-undervoltage.txt");
  const std::string history(split(text, '\n').at(1));
  replies["get_throttled"] = history;
  find_pi();
  const auto warnings_after = [&](const std::string& first, const std::string& second) {
    trace = {};
    for (const std::string& reply : {first, second}) {
      replies["get_throttled"] = reply;
      sample();
    }
    return warnings();
  };
  EXPECT_EQ(warnings_after(history, history), "");
  const std::string now = warnings_after(history, std::string(split(text, '\n').at(4)));
  EXPECT_TRUE(now.starts_with("under-voltage"));
  EXPECT_FALSE(contains(now, "throttled"));
  EXPECT_EQ(warnings_after(recording("pi5-get_throttled-clear.txt"), history), now);
}

TEST(SteadyState, WaitsOutAnExponentialRise) {
  SteadyState state;
  double at_s = 0;
  for (; !state.celsius() && at_s < 1000; ++at_s)
    state.add(at_s, std::round(80 - 40 * std::exp(-at_s / 60)));
  EXPECT_GT(at_s, 200);
  EXPECT_NEAR(state.celsius().value(), 80, 1.5);
}

}  // namespace
}  // namespace labbench::agent
