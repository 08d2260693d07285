#include "analysis/gemm_metrics.h"

#include <fmt/format.h>

#include <cmath>

#include "agent/protocol/gemm_spec.h"
#include "analysis/roofline.h"
#include "analysis/statistics.h"

namespace labbench {
namespace {

void derive_roof_fraction(RunRecord& record, const Demand& demand, double time_s) {
  const std::optional<Roof>& roof = record.measurements.front().roof;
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

}  // namespace

void derive_gemm_metrics(RunRecord& record) {
  const GemmSpec spec(record.spec);
  const auto& facts = std::get<GemmFacts>(record.measurements.front().facts.value().workload);
  const double flops_a_weight = 2 * static_cast<double>(spec.batch);
  const auto weight_bytes = static_cast<double>(facts.weight_bytes);
  const Demand demand{.flops = flops_a_weight * static_cast<double>(facts.stored_weights),
                      .bytes = weight_bytes + spec.activation_bytes(),
                      .cold_bytes = spec.cold ? weight_bytes : 0};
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
  derive_error(record, "rel_error", facts.accuracy.error, facts.accuracy.reference);
  derive_error(record, "format_rel_error", facts.accuracy.format_error,
               facts.accuracy.fp32_reference);
}

void add_gemm_warnings(const RunSpec& spec, const GemmFacts& facts, const Measurement& measurement,
                       std::vector<std::string>& warnings) {
  if (facts.caveat) warnings.push_back(*facts.caveat);
  if (geometric_mean(call_times_s(measurement.rounds)).value * 1e9 < 20 * facts.clock_read_ns) {
    warnings.emplace_back("the call is so short that reading the clock is over 5% of its time");
  }
  const GemmSpec gemm(spec);
  const double sparsity =
      1 - static_cast<double>(facts.nonzeros) * sizeof(float) / gemm.dense_weight_bytes();
  if (std::abs(sparsity - gemm.weights.sparsity) > 0.01) {
    warnings.push_back(fmt::format(
        "the pattern is too coarse for this shape, and gave {:.1f}% zeros", sparsity * 100));
  }
}

}  // namespace labbench
