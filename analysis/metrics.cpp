#include "analysis/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/gemm_metrics.h"
#include "analysis/roofline.h"

namespace labbench {
namespace {

void derive_roof_metrics(RunRecord& record) {
  const Roof roof = roof_of(record);
  record.metrics.set("peak_gflops", roof.peak_gflops);
  for (const MemoryRoof& level : roof.memory) record.metrics.set(level.level + "_gbps", level.gbps);
}

void derive_time(RunRecord& record, const Measurement& measurement) {
  const Estimate time = geometric_mean(call_times_s(measurement.rounds));
  set_estimate(record.metrics, "time", "_s", time);
  if (!time.spread) {
    for (const char* name : {"time_lo_s", "time_hi_s"}) {
      record.absent.set(name, "one round gives no interval");
    }
  }
  if (const auto prepare_s = preparation_s(measurement.rounds)) {
    record.metrics.set("prepare_s", *prepare_s);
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
  const auto quota = measurement.environment.value_or(record.environment.value()).cpu_quota_cores;
  if (quota && *quota < static_cast<double>(distinct)) {
    warnings.push_back(
        fmt::format("{} threads asked for, but the CPU quota is {:g} cores", cpus.size(), *quota));
  }
  if (std::ranges::any_of(measurement.rounds,
                          [](const Round& round) { return round.wave.has_value(); })) {
    warnings.emplace_back("the heat was split to fit in memory, so not all its runs took turns");
  }
  if (const auto* facts = std::get_if<GemmFacts>(&measurement.facts->workload)) {
    add_gemm_warnings(record.spec, *facts, measurement, warnings);
  }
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
  const bool is_gemm = record.spec.workload == "gemm";
  record.check = is_gemm && !record.measurements.empty() ? "reference" : "none";
  record.metrics = {};
  record.absent = {};
  record.warnings = {};
  if (record.status != Status::ok) return;

  const Measurement& first = record.measurements.at(0);
  record.metrics.set("threads_used", std::int64_t{std::ssize(first.facts.value().cpus)});
  record.metrics.set("rounds_measured", std::int64_t{std::ssize(first.rounds)});
  if (const auto quota = record.environment.value().cpu_quota_cores) {
    record.metrics.set("cpu_quota_cores", *quota);
  }
  record.warnings = measurement_warnings(record, first);
  if (is_gemm) {
    derive_time(record, first);
    derive_gemm_metrics(record);
  } else {
    derive_roof_metrics(record);
  }
  for (const Measurement& later : record.measurements) {
    if (!later.failure) continue;
    record.warnings.push_back(fmt::format("in a later heat: {}: {}", name_of(later.failure->reason),
                                          later.failure->detail));
  }
}

}  // namespace labbench
