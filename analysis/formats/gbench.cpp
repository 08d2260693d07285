#include "analysis/formats/gbench.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "agent/protocol/json.h"
#include "analysis/statistics.h"

namespace labbench {
namespace {

using Object = nlohmann::ordered_json;

// Without the stopping rule or any file's hash, so that a longer campaign or another build of a
// candidate pairs up with this one.
std::string benchmark_name(const RunSpec& spec) {
  std::map<std::string, Value> parts(spec.parameters.begin(), spec.parameters.end());
  for (const char* name : {"precision", "max_time", "rounds"}) parts.erase(name);
  for (const char* name : {"argv", "before", "campaign"}) {
    if (const Value* label = spec.labels.find(name)) parts[name] = *label;
  }
  if (spec.repeat > 1) parts["repeat"] = spec.repeat;
  std::string text = spec.device + "/" + spec.workload;
  for (const auto& [name, value] : parts) text += fmt::format("/{}:{}", name, to_text(value));
  return text;
}

// llama-bench gives the rate of each phase, and no time for the two together.
std::optional<double> imported_time_s(const RunRecord& record) {
  if (record.metrics.has("time_s")) return record.metrics.number("time_s");
  if (!record.spec.parameters.is("mode", "throughput")) return std::nullopt;
  double time_s = 0;
  for (const auto& [count, rate] :
       {std::pair{"prompt_tokens", "prefill_tps"}, {"output_tokens", "decode_tps"}}) {
    const Value* tokens = record.spec.parameters.find(count);
    if (tokens == nullptr || holds_alternative<std::string>(*tokens)) return std::nullopt;
    if (record.spec.parameters.number(count) == 0) continue;
    if (!record.metrics.has(rate)) return std::nullopt;
    time_s += record.spec.parameters.number(count) / record.metrics.number(rate);
  }
  return time_s > 0 ? std::optional(time_s) : std::nullopt;
}

double mean_of(std::span<const double> values) { return arithmetic_mean(values).value; }

double median_of(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double deviation_of(std::span<const double> values) {
  return arithmetic_mean(values).standard_error.value() * std::sqrt(values.size());
}

double variation_of(std::span<const double> values) {
  return mean_of(values) > 0 ? deviation_of(values) / mean_of(values) : 0;
}

// Appends the entries of one run.
class Family {
 public:
  Family(const RunRecord& record, std::string name, std::size_t index, Object& entries)
      : record_(record), name_(std::move(name)), index_(index), entries_(entries) {}

  void add_all() {
    if (record_.status != Status::ok) {
      const Failure failure = record_.failure();
      add_error(fmt::format("{}: {}", name_of(failure.reason), failure.detail));
    } else if (!record_.measurements.empty()) {
      add_rounds(record_.measurements.front().rounds);
    } else if (const auto time_s = imported_time_s(record_)) {
      add_metrics(add_aggregate("imported", *time_s * 1e9, *time_s * 1e9));
    } else {
      add_error("imported: its source gives no time");
    }
  }

 private:
  Object& add(std::string_view aggregate) {
    Object entry{{"name", aggregate.empty() ? name_ : fmt::format("{}_{}", name_, aggregate)},
                 {"family_index", index_},
                 {"per_family_instance_index", 0},
                 {"run_name", name_},
                 {"run_type", aggregate.empty() ? "iteration" : "aggregate"},
                 {"threads", 1},  // in this format, the copies of a benchmark that run at once
                 {"run_id", record_.spec.id}};
    if (repetitions_ > 0) entry["repetitions"] = repetitions_;
    if (!aggregate.empty()) entry["aggregate_name"] = aggregate;
    return entries_.emplace_back(std::move(entry));
  }

  // compare.py needs times in every "iteration", and would report zeros as a 100% gain.
  void add_error(const std::string& message) {
    add("error").update({{"error_occurred", true}, {"error_message", message}});
  }

  void set_times(Object& entry, double real, double cpu) const {
    entry.update({{"real_time", real},
                  {"cpu_time", cpu},
                  {"time_unit", "ns"},
                  {"cpu_time_measured", record_.spec.command.has_value()}});
    if (!record_.warnings.empty())
      entry["label"] = fmt::format("{}", fmt::join(record_.warnings, "; "));
  }

  Object& add_aggregate(std::string_view name, double real, double cpu) {
    Object& entry = add(name);
    entry["aggregate_unit"] = name == "cv" ? "percentage" : "time";
    if (repetitions_ > 0) entry["iterations"] = repetitions_;
    set_times(entry, real, cpu);
    return entry;
  }

  // A program's metric can have the name of one of the format's own members, which then stays.
  void add_metrics(Object& entry) const {
    for (const auto& [name, value] : record_.metrics) {
      if (!holds_alternative<std::string>(value)) entry.emplace(name, record_.metrics.number(name));
    }
  }

  void add_rounds(const std::vector<Round>& rounds) {
    repetitions_ = rounds.size();
    std::vector<double> real_ns = call_times_s(rounds);
    std::vector<double> cpu_ns;
    for (std::size_t at = 0; at < rounds.size(); ++at) {
      real_ns[at] *= 1e9;
      cpu_ns.push_back(record_.spec.command
                           ? static_cast<double>(rounds[at].invocation.value().cpu_ns)
                           : real_ns[at]);
      Object& entry = add("");
      entry.update({{"repetition_index", at}, {"iterations", calls_in(rounds[at])}});
      set_times(entry, real_ns[at], cpu_ns[at]);
    }
    if (rounds.size() > 1) {
      for (const auto& [name, statistic] : {std::pair{"mean", &mean_of},
                                            {"median", &median_of},
                                            {"stddev", &deviation_of},
                                            {"cv", &variation_of}}) {
        add_aggregate(name, statistic(real_ns), statistic(cpu_ns));
      }
    }
    // A brief program can be charged no CPU time, which has no logarithm.
    add_metrics(add_aggregate("geomean", geometric_mean(real_ns).value,
                              std::ranges::min(cpu_ns) > 0 ? geometric_mean(cpu_ns).value : 0));
  }

  const RunRecord& record_;
  std::string name_;
  std::size_t index_;
  Object& entries_;
  std::size_t repetitions_ = 0;  // an import or a failure has none
};

// The format has one machine, so it gets only what holds for every run.
Object context_of(std::span<const RunRecord* const> records) {
  std::set<std::string> dates;
  std::map<std::string, std::set<std::string>> seen;
  for (const RunRecord* record : records) {
    if (!record->measurements.empty()) dates.insert(record->measurements.front().started_utc);
    if (!record->environment) continue;
    seen["host_name"].insert(record->environment->hostname);
    seen["cpu_model"].insert(record->environment->cpu_model);
  }
  Object context{{"executable", "labbench"}};
  if (!dates.empty()) context["date"] = *dates.begin();
  for (const auto& [name, values] : seen) {
    if (values.size() == 1 && !values.begin()->empty()) context[name] = *values.begin();
  }
  return context;
}

}  // namespace

std::string to_google_benchmark(std::span<const Entry> entries) {
  std::vector<const RunRecord*> records;
  std::map<std::string, std::set<std::string>> ids_by_name;
  for (const Entry& entry : entries) {
    const RunSpec& spec = entry.record->spec;
    if (entry.is_missing || spec.workload == kRoofWorkload) continue;
    if (ids_by_name[benchmark_name(spec)].insert(spec.id).second) records.push_back(entry.record);
  }
  Object benchmarks = Object::array();
  for (std::size_t at = 0; at < records.size(); ++at) {
    std::string name = benchmark_name(records[at]->spec);
    if (ids_by_name[name].size() > 1) name += "/id:" + records[at]->spec.id;
    Family(*records[at], std::move(name), at, benchmarks).add_all();
  }
  const Object all{{"context", context_of(records)}, {"benchmarks", std::move(benchmarks)}};
  return all.dump(2, ' ', false, Object::error_handler_t::replace) + "\n";
}

}  // namespace labbench
