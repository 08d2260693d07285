#include "analysis/energy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "agent/protocol/gemm_spec.h"
#include "agent/protocol/metering.h"
#include "agent/protocol/model_spec.h"
#include "analysis/gemm_metrics.h"
#include "analysis/metrics.h"
#include "analysis/model_metrics.h"
#include "analysis/statistics.h"
#include "analysis/traces.h"

namespace labbench {
namespace {

// The work of one round that a meter saw.
struct Metered {
  const Trace* trace;
  Window window;
  double call_s;
};

Window steady_part(const Turn& turn, const Meter& meter) {
  return {turn.start_ns + std::llround(settling_s(meter) * 1e9), turn.start_ns + turn.timed_ns,
          true};
}

std::optional<Metered> metered_in(const Round& round, const Meter& meter) {
  if (round.energy && round.energy->trace) {
    return Metered{&*round.energy->trace, steady_part(round.energy->turn, meter),
                   call_time_s(round.energy->turn)};
  }
  if (const auto& generation = round.generation) {
    if (!generation->decoding || !round.trace) return std::nullopt;
    return Metered{&*round.trace, steady_part(*generation->decoding, meter),
                   mean_decode_s(*generation)};
  }
  if (!round.invocation || !round.trace) return std::nullopt;
  const Turn& turn = round.turns.at(0);
  return Metered{
      &*round.trace, {turn.start_ns, turn.start_ns + turn.timed_ns, false}, call_time_s(turn)};
}

std::optional<double> idle_watts(const SensorFacts& sensors, const Meter& meter) {
  if (!sensors.idle || !sensors.idle->trace) return std::nullopt;
  return mean_power(sensors, meter, *sensors.idle->trace, steady_part(sensors.idle->turn, meter))
      .watts;
}

// In a product, each column of X is a token.
std::optional<double> tokens_a_call(const RunSpec& spec) {
  if (spec.workload == kLlamaWorkload)
    return spec.parameters.number("output_tokens") -
           (spec.parameters.is("mode", "latency") ? 1 : 0);
  if (!is_gemm(spec)) return std::nullopt;
  return spec.parameters.number("batch");
}

struct Joules {
  std::vector<double> a_call;  // by round
  std::vector<double> watts;
  std::string lack;
};

// All rounds that were metered, or none: the ones that gave a figure may be the long ones.
Joules joules_of(const Measurement& measurement, const Meter& meter,
                 const std::function<Power(const Metered&)>& power_of) {
  Joules joules;
  if (const auto& generation = measurement.rounds.front().generation;
      generation && !generation->decoding)
    return {.lack = "there is no decode phase, or llama-bench does not say when it starts"};
  for (const Round& round : measurement.rounds) {
    const auto metered = metered_in(round, meter);
    if (!metered) continue;
    const Power power = power_of(*metered);
    if (!power.watts) return {.lack = power.lack};
    joules.watts.push_back(*power.watts);
    joules.a_call.push_back(*power.watts * metered->call_s);
  }
  return joules;
}

Joules joules_of(const Measurement& measurement, const SensorFacts& sensors, const Meter& meter) {
  return joules_of(measurement, meter, [&](const Metered& it) {
    return mean_power(sensors, meter, *it.trace, it.window);
  });
}

std::string why_no_meter(const RunSpec& spec, const std::optional<SensorFacts>& sensors) {
  if (spec.parameters.is("sensors", "off")) return "sensors are off";
  if (sensors && !sensors->gaps.empty()) return fmt::format("{}", fmt::join(sensors->gaps, "; "));
  if (is_on_gpu(spec) || runs_model_on_gpu(spec))
    return "the device has no power sensor that covers this GPU";
  return spec.command ? "the device has no power sensor"
                      : "the device has no power sensor that covers its CPU";
}

void derive_net(RunRecord& record, const SensorFacts& sensors, const Meter& meter) {
  Fields& metrics = record.metrics;
  const auto idle_w = idle_watts(sensors, meter);
  if (!idle_w)
    return record.absent.set("net_energy_j", "the idle floor gave too few usable samples");
  metrics.set("idle_power_w", *idle_w);
  const double net_j = metrics.number("energy_j") * (1 - *idle_w / metrics.number("power_w"));
  if (net_j <= 0)
    return record.absent.set("net_energy_j", "the work drew no more power than the idle machine");
  metrics.set("net_energy_j", net_j);
  if (const auto tokens = tokens_a_call(record.spec))
    metrics.set("net_energy_per_token_j", net_j / *tokens);
}

// The main meter's terms, and the other meters.
void derive_breakdown(RunRecord& record, const SensorFacts& sensors, const Meter& main) {
  const Measurement& measurement = record.measurements.front();
  const auto note = [&](const std::string& name, const Joules& joules) {
    const std::string metric = "energy_" + name + "_j";
    if (!joules.a_call.empty()) record.metrics.set(metric, arithmetic_mean(joules.a_call).value);
    if (!joules.lack.empty()) record.absent.set(metric, joules.lack);
  };
  const auto terms = std::ranges::count(sensors.channels, main.name, &SensorChannel::meter);
  for (std::size_t channel = 0; terms > 1 && channel < sensors.channels.size(); ++channel) {
    if (sensors.channels[channel].meter != main.name || !record.metrics.has("energy_j")) continue;
    note(sensors.channels[channel].name, joules_of(measurement, main, [&](const Metered& it) {
           return mean_power(sensors, channel, *it.trace, it.window, main.lag_s);
         }));
  }
  for (const Meter& meter : sensors.meters) {
    if (&meter != &main) note(meter.name, joules_of(measurement, sensors, meter));
  }
}

}  // namespace

void derive_energy_metrics(RunRecord& record) {
  const Measurement& measurement = record.measurements.front();
  const std::optional<SensorFacts>& sensors = measurement.facts.value().sensors;
  const Meter* meter = sensors ? main_meter(*sensors) : nullptr;
  if (meter == nullptr) return record.absent.set("energy_j", why_no_meter(record.spec, sensors));
  const Joules joules = joules_of(measurement, *sensors, *meter);
  if (joules.a_call.empty()) {
    record.absent.set("energy_j", sensors->no_energy_turns.value_or(joules.lack));
  } else {
    const Estimate energy = geometric_mean(joules.a_call);
    set_estimate(record.metrics, "energy", "_j", energy);
    record.metrics.set(
        "energy_covers",
        meter->covers + (record.spec.workload == kLlamaWorkload ? ", while decoding" : ""));
    record.metrics.set("power_w", geometric_mean(joules.watts).value);
    if (const auto tokens = tokens_a_call(record.spec))
      record.metrics.set("energy_per_token_j", energy.value / *tokens);
    derive_net(record, *sensors, *meter);
  }
  derive_breakdown(record, *sensors, *meter);
}

void add_energy_warnings(const Measurement& measurement, std::vector<std::string>& warnings) {
  std::vector<double> ratios;
  for (const Round& round : measurement.rounds) {
    if (round.energy) ratios.push_back(call_time_s(round.energy->turn) / call_time_s(round));
  }
  if (ratios.empty()) return;
  const double ratio = geometric_mean(ratios).value;
  if (std::max(ratio, 1 / ratio) <= 1.1) return;
  warnings.push_back(
      fmt::format("its calls were over 10% {} in the energy turns than in the timing turns, so its "
                  "energy does not go with its time",
                  ratio > 1 ? "slower" : "faster"));
}

std::optional<double> energy_metric_in(const RunSpec& spec, const Measurement& measurement,
                                       const Round& round, const std::string& metric) {
  const std::optional<SensorFacts>& sensors = measurement.facts.value().sensors;
  const Meter* meter = sensors ? main_meter(*sensors) : nullptr;
  const auto metered = meter == nullptr ? std::nullopt : metered_in(round, *meter);
  const auto watts =
      metered ? mean_power(*sensors, *meter, *metered->trace, metered->window).watts : std::nullopt;
  if (!watts || metric == "power_w") return watts;
  const bool is_net = metric.starts_with("net_");
  const auto floor_w = is_net ? idle_watts(*sensors, *meter) : 0.0;
  const std::string rest = metric.substr(is_net ? 4 : 0);
  const auto share = rest == "energy_j"             ? 1.0
                     : rest == "energy_per_token_j" ? tokens_a_call(spec)
                                                    : std::nullopt;
  if (!floor_w || !share) return std::nullopt;
  return (*watts - *floor_w) * metered->call_s / *share;
}

}  // namespace labbench
