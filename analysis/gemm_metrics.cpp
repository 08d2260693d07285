#include "analysis/gemm_metrics.h"

#include <fmt/format.h>

#include <cmath>

#include "agent/protocol/gemm_spec.h"
#include "analysis/roofline.h"
#include "analysis/statistics.h"
#include "kernels/matrix/formats.h"

namespace labbench {
namespace {

void derive_roof_fraction(RunRecord& record, const Demand& demand, double time_s) {
  const std::optional<Roof>& roof = record.measurements.front().roof;
  if (roof && !peak_gflops_in(*roof, demand.format)) {
    return record.absent.set("roof_fraction",
                             "the GPU's roof for " + demand.format + " was not measured");
  }
  const auto bound = roof ? binding_roof(*roof, demand) : std::nullopt;
  if (!bound) {
    record.absent.set("roof_fraction", roof ? "the device does not describe its caches"
                                            : "the device's roofs were not measured");
    return;
  }
  record.metrics.set("roof", bound->roof);
  record.metrics.set("roof_fraction", bound->time_s / time_s);
  if (bound->time_s / time_s > 1.03) {
    record.warnings.emplace_back(
        "it beats the measured roof, so the machine was slower while the roof was measured; "
        "measure again with --fresh");
  }
}

void derive_error(RunRecord& record, std::string_view name, double error, double reference) {
  if (reference > 0) {
    record.metrics.set(name, std::sqrt(error / reference));
  } else {
    record.absent.set(name, "every sampled output is zero");
  }
}

GpuCalls gpu_calls_in(const Measurement& measurement) {
  GpuCalls total;
  for (const Round& round : measurement.rounds) total.add(round.gpu_calls.value_or(GpuCalls{}));
  return total;
}

void derive_gpu_metrics(RunRecord& record, const GemmFacts& facts) {
  Fields& metrics = record.metrics;
  metrics.set("gpu_name", facts.gpu.value().name);
  metrics.set("gpu_type", facts.gpu->type);
  if (const GpuCalls total = gpu_calls_in(record.measurements.front()); total.calls > 0) {
    metrics.set("upload_s",
                static_cast<double>(total.upload_ns) / 1e9 / static_cast<double>(total.calls));
    metrics.set("download_s",
                static_cast<double>(total.download_ns) / 1e9 / static_cast<double>(total.calls));
  }
  if (!facts.splits) return;
  metrics.set("splits", static_cast<std::int64_t>(*facts.splits));
  if (!facts.emulator)
    return record.absent.set("emulator_match", "this GPU's FP8 arithmetic is not known");
  metrics.set("emulator", facts.emulator->gpu);
  metrics.set("emulator_match", facts.emulator->mismatches == 0 ? "yes" : "no");
  metrics.set("emulator_outputs", static_cast<std::int64_t>(facts.emulator->outputs));
  metrics.set("emulator_mismatches", static_cast<std::int64_t>(facts.emulator->mismatches));
}

}  // namespace

std::string arithmetic_format(const RunSpec& spec, const GemmFacts& facts) {
  if (!is_on_gpu(spec)) return "fp32";
  return facts.activation_format == kernels::kTensorE4m3 ? "e4m3" : facts.activation_format;
}

void derive_gemm_metrics(RunRecord& record) {
  const GemmSpec spec(record.spec);
  const auto& facts = std::get<GemmFacts>(record.measurements.front().facts.value().workload);
  const double flops_a_weight = 2 * static_cast<double>(spec.batch);
  const auto weight_bytes = static_cast<double>(facts.weight_bytes);
  const Demand demand{
      .flops = flops_a_weight * static_cast<double>(facts.stored_weights),
      .bytes = weight_bytes + (facts.activation_bytes ? static_cast<double>(*facts.activation_bytes)
                                                      : spec.activation_bytes()),
      .cold_bytes = spec.cold ? weight_bytes : 0,
      .format = arithmetic_format(record.spec, facts)};
  Fields& metrics = record.metrics;
  const double time_s = metrics.number("time_s");
  metrics.set("gflops", demand.flops / time_s / 1e9);
  metrics.set("useful_gflops", flops_a_weight * static_cast<double>(facts.nonzeros) / time_s / 1e9);
  metrics.set("gbps", demand.bytes / time_s / 1e9);
  metrics.set("intensity_flop_per_byte", demand.flops / demand.bytes);
  derive_roof_fraction(record, demand, time_s);

  metrics.set("nnz", static_cast<std::int64_t>(facts.nonzeros));
  metrics.set("weight_bytes", static_cast<std::int64_t>(facts.weight_bytes));
  metrics.set("weight_format", facts.weight_format);
  metrics.set("code_path", facts.code_path);
  metrics.set("output_sha256", facts.output_sha256);
  if (facts.variant) metrics.set("variant", *facts.variant);
  if (facts.gpu) derive_gpu_metrics(record, facts);
  derive_error(record, "rel_error", facts.accuracy.error, facts.accuracy.reference);
  derive_error(record, "format_rel_error", facts.accuracy.format_error,
               facts.accuracy.fp32_reference);
}

void add_gemm_warnings(const RunSpec& spec, const GemmFacts& facts, const Measurement& measurement,
                       std::vector<std::string>& warnings) {
  if (facts.caveat) warnings.push_back(*facts.caveat);
  if (mean_call_time_s(measurement.rounds).value * 1e9 < 20 * facts.clock_read_ns) {
    warnings.emplace_back(
        facts.gpu ? "the call is so short that the device's marks are over 5% of its time"
                  : "the call is so short that reading the clock is over 5% of its time");
  }
  if (const GpuCalls total = gpu_calls_in(measurement); total.exposed * 20 > total.calls) {
    warnings.emplace_back(
        "in over 5% of its calls the device was timing before all was queued, so the time may hold "
        "launch latency");
  }
  if (facts.emulator && facts.emulator->mismatches > 0) {
    warnings.push_back(
        fmt::format("its bits are not those that the emulator gives for {}", facts.emulator->gpu));
  }
  const GemmSpec gemm(spec);
  const double sparsity =
      1 - static_cast<double>(facts.nonzeros) * sizeof(float) / gemm.dense_weight_bytes();
  if (std::abs(sparsity - gemm.weights.sparsity) > 0.01) {
    warnings.push_back(fmt::format(
        "the pattern {}, and gave {:.1f}% zeros",
        gemm.file ? "met the file's own zeros" : "is too coarse for this shape", sparsity * 100));
  }
}

}  // namespace labbench
