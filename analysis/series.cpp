#include "analysis/series.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "agent/protocol/text.h"
#include "analysis/command_metrics.h"
#include "analysis/energy.h"
#include "analysis/model_metrics.h"
#include "analysis/statistics.h"

namespace labbench {
namespace {

constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

double seconds_or_none(std::optional<std::int64_t> ns) {
  return ns ? static_cast<double>(*ns) / 1e9 : kNone;
}

double value_in(const RunRecord& record, const Measurement& measurement, const Round& round,
                const std::string& metric) {
  if (record.spec.command) {
    for (const MetricRule& rule : record.spec.command->metrics) {
      if (rule.name == metric)
        return pick_metric(rule, round.invocation.value().output).value_or(kNone);
    }
    if (metric == "cpu_s") return seconds_or_none(round.invocation.value().cpu_ns);
  }
  if (const auto value = model_metric_in(record.spec, round, metric)) return *value;
  const double time_s = call_time_s(round);
  if (metric == "time_s") return time_s;
  if (metric == "prepare_s") return seconds_or_none(round.prepare_ns);
  if (metric == "load_s") return seconds_or_none(round.load_ns);
  if (metric == "first_call_s")
    return record.spec.command ? time_s : seconds_or_none(round.first_call_ns);
  if ((metric == "gflops" || metric == "useful_gflops" || metric == "gbps") &&
      record.metrics.has(metric)) {
    return record.metrics.number(metric) * record.metrics.number("time_s") / time_s;
  }
  return energy_metric_in(record.spec, measurement, round, metric).value_or(kNone);
}

}  // namespace

std::vector<double> round_values(const RunRecord& record, const Measurement& measurement,
                                 const std::string& metric) {
  std::vector<double> values;
  for (const Round& round : measurement.rounds) {
    values.push_back(value_in(record, measurement, round, metric));
  }
  return values;
}

std::vector<std::string> comparable_metrics(const RunRecord& record) {
  std::vector<std::string> names;
  for (const auto& [name, value] : record.metrics) {
    if (record.origin ||
        !std::isnan(round_values(record, record.measurements.front(), name).front()))
      names.push_back(name);
  }
  return names;
}

std::optional<bool> is_better_when_higher(std::string_view metric) {
  const auto words = split(metric, '_');
  if (words.empty()) return std::nullopt;
  const auto ends_in = [&](std::initializer_list<std::string_view> units) {
    return std::ranges::count(units, words.back()) > 0;
  };
  const bool is_cost = ends_in({"s", "ms", "us", "ns", "j", "w", "bytes"});
  if (is_cost && words.size() > 1 && words[words.size() - 2] == "per") return true;
  if (ends_in({"gflops", "gbps", "tps", "fps", "qps", "throughput"})) return true;
  // "tokens_s" is a rate as often as "load_s" is a time.
  const bool counts = std::ranges::any_of(words, [](std::string_view word) {
    return word == "tok" || (word.size() > 2 && word.ends_with('s') && word != "bytes");
  });
  if (is_cost && !(counts && ends_in({"s"}))) return false;
  return std::nullopt;
}

}  // namespace labbench
