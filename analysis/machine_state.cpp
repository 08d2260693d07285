#include "analysis/machine_state.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "agent/protocol/units.h"
#include "analysis/statistics.h"
#include "analysis/traces.h"

namespace labbench {
namespace {

std::vector<const Trace*> traces_of(const Measurement& measurement) {
  std::vector<const Trace*> traces;
  for (const Round& round : measurement.rounds) {
    if (round.trace) traces.push_back(&*round.trace);
    if (round.energy && round.energy->trace) traces.push_back(&*round.energy->trace);
  }
  return traces;
}

// From inside the timing turns, or also from just outside them.
std::vector<double> values_of(const Measurement& measurement, Quantity quantity, Part part,
                              bool with_ends) {
  const SensorFacts& sensors = measurement.facts.value().sensors.value();
  std::vector<double> values;
  for (std::size_t channel = 0; channel < sensors.channels.size(); ++channel) {
    if (sensors.channels[channel].quantity != quantity || sensors.channels[channel].part != part)
      continue;
    for (const Round& round : measurement.rounds) {
      if (!round.trace) continue;
      for (const Reading& reading : readings_of(sensors, channel, *round.trace)) {
        if (with_ends || (reading.at_ns > round.trace->samples.front().at_ns &&
                          reading.at_ns < round.trace->samples.back().at_ns)) {
          values.push_back(reading.value);
        }
      }
    }
  }
  return values;
}

std::uint64_t bits_of(const Reading& reading) {
  return reading.value >= 0 && reading.value < 0x1p64 ? static_cast<std::uint64_t>(reading.value)
                                                      : 0;
}

void note_throttling(const SensorChannel& channel, const std::vector<Reading>& readings,
                     std::set<std::string>& marks) {
  if (readings.empty()) return;
  if (channel.quantity == Quantity::throttle_events &&
      readings.back().value > readings.front().value) {
    marks.emplace("throttled: the CPU was too hot");
  }
  if (channel.quantity != Quantity::pi_throttle_bits && channel.quantity != Quantity::nvml_reasons)
    return;
  std::uint64_t bits = 0;
  for (const Reading& reading : readings) bits |= bits_of(reading);
  if (channel.quantity == Quantity::nvml_reasons) {
    if ((bits & 0xE8) != 0)
      marks.insert("throttled: the GPU was slowed for heat or by its supply (" + channel.name +
                   ")");
    if ((bits & 0x04) != 0)
      marks.insert("throttled: the GPU met its power cap (" + channel.name + ")");
    return;
  }
  // A bit of the history counts only if it was not there at the start.
  bits = (bits & 0xF) | (bits & ~bits_of(readings.front())) >> 16;
  if ((bits & 0x1) != 0)
    marks.emplace("under-voltage: the power supply is too weak, and the firmware slows the CPU");
  if ((bits & 0xA) != 0 || (bits & 0x5) == 0x4)
    marks.emplace("throttled: the firmware lowered the CPU's clock");
}

CpuLoad load_in(const Measurement& measurement) {
  CpuLoad total;
  for (const Round& round : measurement.rounds) {
    for (const auto counter : {&CpuLoad::wall_ns, &CpuLoad::busy_ns, &CpuLoad::own_ns}) {
      total.*counter += round.cpu_load.value_or(CpuLoad{}).*counter;
    }
  }
  return total;
}

// Empty for a heat so short that the ticks of /proc/stat cannot tell.
std::optional<double> foreign_cores(const Measurement& measurement) {
  const CpuLoad load = load_in(measurement);
  if (load.wall_ns < 300'000'000 || load.busy_ns == 0) return std::nullopt;
  return std::max(
      0.0, static_cast<double>(load.busy_ns - load.own_ns) / static_cast<double>(load.wall_ns));
}

std::optional<double> sampling_share(const Measurement& measurement) {
  std::int64_t sampling_ns = 0;
  std::int64_t turns_ns = 0;
  for (const Round& round : measurement.rounds) {
    if (!round.trace || !round.stalls) continue;
    sampling_ns += round.trace->sampling_ns;
    turns_ns += round.stalls->turns_ns;
    if (!round.energy || !round.energy->trace) continue;
    sampling_ns += round.energy->trace->sampling_ns;
    turns_ns += round.energy->turn.timed_ns;
  }
  if (turns_ns == 0) return std::nullopt;
  return static_cast<double>(sampling_ns) / static_cast<double>(turns_ns);
}

void derive_sustained(RunRecord& record, const Sustained& sustained) {
  if (sustained.stretches.empty()) return;
  const Turn& first = sustained.stretches.front().turn;
  const Turn& last = sustained.stretches.back().turn;
  record.metrics.set("sustain_s",
                     static_cast<double>(last.start_ns + last.timed_ns - first.start_ns) / 1e9);
  record.metrics.set("sustained_slowdown", call_time_s(last) / call_time_s(first));
  if (sustained.steady_celsius)
    record.metrics.set("steady_temperature_c", *sustained.steady_celsius);
}

}  // namespace

void derive_state_metrics(RunRecord& record) {
  const Measurement& measurement = record.measurements.front();
  const Facts& facts = measurement.facts.value();
  if (const auto cores = foreign_cores(measurement))
    record.metrics.set("foreign_load_cores", *cores);
  if (const auto share = sampling_share(measurement)) record.metrics.set("sampling_share", *share);
  if (facts.sustained) derive_sustained(record, *facts.sustained);
  if (!facts.sensors) return;
  for (const Part part : {Part::cpu, Part::gpu}) {
    const std::string prefix = part == Part::gpu ? "gpu_" : "";
    const std::vector<double> temperatures = values_of(measurement, Quantity::celsius, part, true);
    if (!temperatures.empty())
      record.metrics.set(prefix + "temperature_c", std::ranges::max(temperatures));
    const std::vector<double> clocks = values_of(measurement, Quantity::hertz, part, false);
    if (!clocks.empty())
      record.metrics.set(prefix + "clock_mhz", arithmetic_mean(clocks).value / 1e6);
  }
}

void add_state_warnings(const Measurement& measurement, std::vector<std::string>& warnings) {
  const Facts& facts = measurement.facts.value();
  std::set<std::string> marks;
  for (std::size_t channel = 0; facts.sensors && channel < facts.sensors->channels.size();
       ++channel) {
    for (const Trace* trace : traces_of(measurement)) {
      note_throttling(facts.sensors->channels[channel],
                      readings_of(*facts.sensors, channel, *trace), marks);
    }
  }
  warnings.insert(warnings.end(), marks.begin(), marks.end());
  if (foreign_cores(measurement) > 0.2) {
    warnings.emplace_back("foreign load: other processes kept over a fifth of a core busy");
  }
  if (sampling_share(measurement) > 0.01) {
    warnings.emplace_back("reading the sensors took over 1% of the turns; lower sample_hz");
  }
  if (facts.sustained && !facts.sustained->steady_celsius) {
    const bool has_thermometer =
        facts.sensors && std::ranges::count(facts.sensors->channels, Quantity::celsius,
                                            &SensorChannel::quantity) > 0;
    warnings.emplace_back(
        has_thermometer
            ? "the temperature was not yet steady; raise `sustain`"
            : "with no temperature sensor it is not known whether `sustain` was long enough");
  }
  if (std::ranges::any_of(measurement.rounds,
                          [](const Round& round) { return round.unevicted_bytes > 0U; })) {
    warnings.emplace_back(
        "another process uses the program or library, so some of it stayed in memory");
  }
}

}  // namespace labbench
