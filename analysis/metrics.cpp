#include "analysis/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "agent/protocol/model_spec.h"
#include "analysis/command_metrics.h"
#include "analysis/energy.h"
#include "analysis/gemm_metrics.h"
#include "analysis/imports/imports.h"
#include "analysis/machine_state.h"
#include "analysis/model_metrics.h"
#include "analysis/roofline.h"
#include "analysis/sample_check.h"

namespace labbench {
namespace {

void derive_roof_metrics(RunRecord& record) {
  const Roof roof = roof_of(record.spec.id, record.measurements.front());
  record.metrics.set("peak_gflops", roof.peak_gflops);
  for (const auto& [format, gflops] : roof.tensor_gflops.value_or(Fields()))
    record.metrics.set("peak_" + format + "_gflops", gflops);
  for (const MemoryRoof& level : roof.memory) record.metrics.set(level.level + "_gbps", level.gbps);
}

void derive_time(RunRecord& record, const Measurement& measurement) {
  const Estimate time = mean_call_time_s(measurement.rounds);
  set_estimate(record.metrics, "time", "_s", time);
  if (!time.spread) {
    for (const char* name : {"time_lo_s", "time_hi_s"}) {
      record.absent.set(name, "one round gives no interval");
    }
  }
  if (const auto prepare_s = preparation_s(measurement.rounds)) {
    record.metrics.set("prepare_s", *prepare_s);
  }
  for (const auto& [stem, step] :
       {std::pair{"load", &Round::load_ns}, {"first_call", &Round::first_call_ns}}) {
    if (const auto mean = mean_time_s(measurement.rounds, step))
      set_estimate(record.metrics, stem, "_s", *mean);
  }
  // Each call of a program is its first.
  if (record.spec.command && record.spec.parameters.has("start"))
    set_estimate(record.metrics, "first_call", "_s", time);
  derive_energy_metrics(record);
}

Stalls stalls_in(const Measurement& measurement) {
  Stalls total;
  for (const Round& round : measurement.rounds)
    add_gain(total, {}, round.stalls.value_or(Stalls{}));
  return total;
}

std::optional<double> throttled_fraction(const Stalls& stalls) {
  if (!stalls.throttled_periods || stalls.periods.value_or(0) == 0) return std::nullopt;
  return static_cast<double>(*stalls.throttled_periods) / static_cast<double>(*stalls.periods);
}

void derive_limits(RunRecord& record, const Stalls& stalls) {
  const Environment& environment = record.environment.value();
  Fields& metrics = record.metrics;
  if (environment.cpu_quota_cores) metrics.set("cpu_quota_cores", *environment.cpu_quota_cores);
  if (const auto bytes = environment.memory_limit_bytes)
    metrics.set("memory_limit_bytes", static_cast<std::int64_t>(*bytes));
  if (const auto fraction = throttled_fraction(stalls))
    metrics.set("throttled_fraction", *fraction);
  if (stalls.throttled_ns)
    metrics.set("throttled_s", static_cast<double>(*stalls.throttled_ns) / 1e9);
  if (stalls.steal_ns) metrics.set("steal_s", static_cast<double>(*stalls.steal_ns) / 1e9);
}

void add_stall_warnings(const Environment& environment, const Measurement& measurement,
                        std::vector<std::string>& warnings) {
  const Stalls stalls = stalls_in(measurement);
  const std::size_t threads = measurement.facts.value().cpus.size();
  const double throttled = throttled_fraction(stalls).value_or(0);
  const auto quota = environment.cpu_quota_cores;
  if (quota && (throttled > 0.01 || *quota < static_cast<double>(threads))) {
    warnings.push_back(
        fmt::format("{}the CPU quota is {:g} cores; {:.0f}% of periods were throttled",
                    threads > 1 ? fmt::format("{} threads asked for, but ", threads) : "", *quota,
                    throttled * 100));
  }
  // It is counted in ticks of 10 ms, so a few of them mean nothing.
  const std::int64_t steal_ns = stalls.steal_ns.value_or(0);
  if (steal_ns > 50'000'000 && steal_ns > stalls.turns_ns / 20) {
    warnings.emplace_back("the hypervisor withheld CPU time worth over 5% of the turns");
  }
}

void derive_measured_metrics(RunRecord& record) {
  const Measurement& first = record.measurements.front();
  if (const auto threads = std::ssize(first.facts.value().cpus))
    record.metrics.set("threads_used", std::int64_t{threads});
  record.metrics.set("rounds_measured", std::int64_t{std::ssize(first.rounds)});
  derive_limits(record, stalls_in(first));
  derive_state_metrics(record);
  record.warnings = measurement_warnings(record, first);
  if (is_gemm(record.spec)) {
    derive_time(record, first);
    derive_gemm_metrics(record);
  } else if (is_of_model(record.spec)) {
    derive_time(record, first);
    derive_model_metrics(record);
  } else if (record.spec.command) {
    derive_time(record, first);
    derive_command_metrics(record);
  } else {
    derive_roof_metrics(record);
  }
  for (const Measurement& later : record.measurements) {
    if (!later.failure) continue;
    record.warnings.push_back(fmt::format("in a later heat: {}: {}", name_of(later.failure->reason),
                                          later.failure->detail));
  }
}

// Such as a rate over no time. JSON could not even hold it.
void withdraw_non_finite(RunRecord& record) {
  for (const auto& [name, value] : Fields(record.metrics)) {
    const auto* number = std::get_if<double>(&value);
    if (number == nullptr || std::isfinite(*number)) continue;
    record.metrics.erase(name);
    record.absent.set(name, "the samples give it no finite value");
  }
}

}  // namespace

std::vector<std::string> measurement_warnings(const RunRecord& record,
                                              const Measurement& measurement) {
  std::vector<std::string> warnings;
  const Fields& parameters = record.spec.parameters;
  if (parameters.has("precision") &&
      measurement.precision_reached > parameters.number("precision")) {
    warnings.push_back(fmt::format(
        "the interval stayed wider than the {:g}% asked for; raise max_time, or quiet the machine",
        parameters.number("precision") * 100));
  }
  const std::vector<int>& cpus = measurement.facts.value().cpus;
  const std::size_t distinct = std::set(cpus.begin(), cpus.end()).size();
  if (distinct < cpus.size()) {
    warnings.push_back(fmt::format("{} threads shared {} CPUs", cpus.size(), distinct));
  }
  add_stall_warnings(environment_of(record, measurement), measurement, warnings);
  add_state_warnings(measurement, warnings);
  add_energy_warnings(measurement, warnings);
  if (!measurement.rounds.front().invocation && !parameters.has("start") &&
      std::ranges::any_of(measurement.rounds,
                          [](const Round& round) { return round.wave.has_value(); })) {
    warnings.emplace_back("the heat was split to fit in memory, so not all its runs took turns");
  }
  if (const auto* facts = std::get_if<GemmFacts>(&measurement.facts->workload)) {
    add_gemm_warnings(record.spec, *facts, measurement, warnings);
  }
  if (const auto* facts = std::get_if<ModelFacts>(&measurement.facts->workload))
    add_model_warnings(record.spec, *facts, warnings);
  return warnings;
}

void set_estimate(Fields& fields, std::string_view stem, std::string_view unit,
                  const Estimate& estimate) {
  fields.set(fmt::format("{}{}", stem, unit), estimate.value);
  if (!estimate.spread) return;
  fields.set(fmt::format("{}_lo{}", stem, unit), estimate.low());
  fields.set(fmt::format("{}_hi{}", stem, unit), estimate.high());
}

void derive_metrics(RunRecord& record) {
  record.check = is_gemm(record.spec) && !record.measurements.empty() ? "reference" : "none";
  record.metrics = {};
  record.absent = {};
  record.warnings = {};
  if (record.status != Status::ok) return;
  check_samples(record);
  if (record.origin) {
    derive_imported_metrics(record);
  } else {
    derive_measured_metrics(record);
  }
  withdraw_non_finite(record);
}

}  // namespace labbench
