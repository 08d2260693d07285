#include "analysis/model_metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numeric>
#include <set>

#include "agent/protocol/text.h"
#include "analysis/metrics.h"

namespace labbench {
namespace {

double mean_s(const std::vector<std::int64_t>& times_ns) {
  return std::reduce(times_ns.begin(), times_ns.end(), 0.0) / 1e9 /
         static_cast<double>(times_ns.size());
}

// By nearest rank, and only with a sample beyond it.
void set_percentiles(RunRecord& record, std::string_view stem, std::vector<std::int64_t> times_ns) {
  std::ranges::sort(times_ns);
  for (const std::size_t percent : {50, 95, 99}) {
    const std::string name = fmt::format("{}_p{}_s", stem, percent);
    const std::size_t rank = (times_ns.size() * percent + 99) / 100;
    if (rank < times_ns.size()) {
      record.metrics.set(name, static_cast<double>(times_ns[rank - 1]) / 1e9);
    } else {
      record.absent.set(name,
                        fmt::format("{} samples are too few; raise `rounds`", times_ns.size()));
    }
  }
}

void derive_latencies(RunRecord& record, const std::vector<Round>& rounds) {
  std::vector<std::int64_t> first;
  std::vector<std::int64_t> between;
  for (const Round& round : rounds) {
    std::ranges::copy(round.generation.value().prompt_ns, std::back_inserter(first));
    std::ranges::copy(round.generation->between_tokens_ns, std::back_inserter(between));
  }
  set_percentiles(record, "ttft", first);
  set_percentiles(record, "itl", between);
}

void derive_calls(RunRecord& record, const std::vector<Round>& rounds) {
  std::vector<std::int64_t> times_ns;
  std::set<std::string> hashes;
  for (const Round& round : rounds) {
    std::ranges::copy(round.inferences.value().call_ns, std::back_inserter(times_ns));
    hashes.insert(round.inferences->outputs_sha256.begin(), round.inferences->outputs_sha256.end());
  }
  set_percentiles(record, "time", times_ns);
  if (hashes.contains(""))
    return record.absent.set("output_sha256", "an output is not plain numbers");
  if (hashes.size() == 1) {
    record.check = "repeatable";
    return record.metrics.set("output_sha256", *hashes.begin());
  }
  record.absent.set("output_sha256", "the outputs differ from call to call");
  record.warnings.emplace_back("the same inputs gave different outputs from call to call");
}

}  // namespace

double mean_decode_s(const Generation& generation) { return mean_s(generation.decode_ns); }

std::optional<double> model_metric_in(const RunSpec& spec, const Round& round,
                                      std::string_view metric) {
  if (metric == "peak_memory_bytes" && (round.inferences || round.invocation)) {
    return static_cast<double>(round.inferences ? round.inferences->peak_memory_bytes
                                                : round.invocation->peak_memory_bytes);
  }
  if (metric == "throughput" && round.inferences)
    return (spec.parameters.is("batch", "none") ? 1 : spec.parameters.number("batch")) /
           call_time_s(round);
  if (!round.generation) return std::nullopt;
  const Generation& generation = *round.generation;
  const bool is_served = spec.parameters.is("mode", "latency");
  if (!generation.prompt_ns.empty()) {
    if (metric == "ttft_s" && is_served) return mean_s(generation.prompt_ns);
    if (metric == "prefill_tps" && !is_served)
      return spec.parameters.number("prompt_tokens") / mean_s(generation.prompt_ns);
  }
  if (generation.decode_ns.empty() || generation.decoded_tokens == 0) return std::nullopt;
  const double token_s = mean_decode_s(generation) / static_cast<double>(generation.decoded_tokens);
  if (metric == "decode_tps") return 1 / token_s;
  return metric == "itl_s" && is_served ? std::optional(token_s) : std::nullopt;
}

void derive_model_metrics(RunRecord& record) {
  const Measurement& measurement = record.measurements.front();
  const auto& facts = std::get<ModelFacts>(measurement.facts.value().workload);
  Fields& metrics = record.metrics;
  const auto values_of = [&](const std::string& metric) {
    std::vector<double> values;
    for (const Round& round : measurement.rounds) {
      if (const auto value = model_metric_in(record.spec, round, metric)) values.push_back(*value);
    }
    return values;
  };
  for (const auto& [stem, unit] : {std::pair{"prefill", "_tps"},
                                   {"decode", "_tps"},
                                   {"ttft", "_s"},
                                   {"itl", "_s"},
                                   {"throughput", ""}}) {
    const std::vector<double> values = values_of(std::string(stem) + unit);
    if (!values.empty()) set_estimate(metrics, stem, unit, geometric_mean(values));
  }
  if (record.spec.parameters.is("mode", "latency")) derive_latencies(record, measurement.rounds);
  if (record.spec.workload == kOnnxWorkload) derive_calls(record, measurement.rounds);
  if (!metrics.has("load_s"))
    record.absent.set("load_s", "this llama-bench does not say when it has loaded");
  if (const auto peaks = values_of("peak_memory_bytes"); !peaks.empty())
    metrics.set("peak_memory_bytes", static_cast<std::int64_t>(std::ranges::max(peaks)));
  metrics.set("runtime", facts.runtime);
  metrics.set("file_bytes", static_cast<std::int64_t>(facts.file_bytes));
  if (facts.tensor_bytes)
    metrics.set("tensor_bytes", static_cast<std::int64_t>(*facts.tensor_bytes));
  if (measurement.roof && !measurement.roof->memory.empty())
    metrics.set("roof_gbps", measurement.roof->memory.back().gbps);
}

void add_model_warnings(const RunSpec& spec, const ModelFacts& facts,
                        std::vector<std::string>& warnings) {
  if (facts.caveat) warnings.push_back(*facts.caveat);
  if (spec.parameters.is("cpu_fallback", "on"))
    warnings.emplace_back("with `cpu_fallback`, any or all of the model may have run on the CPU");
}

bool is_model_metric(std::string_view name) {
  constexpr std::array<std::string_view, 6> kEnds{"_s",    "_tps",    "_bytes",
                                                  "_gbps", "_sha256", "_used"};
  return name == "runtime" || name.starts_with("throughput") ||
         std::ranges::any_of(kEnds, [&](std::string_view end) { return name.ends_with(end); });
}

}  // namespace labbench
