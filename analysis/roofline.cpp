#include "analysis/roofline.h"

#include <algorithm>

namespace labbench {

Roof roof_of(const std::string& run_id, const Measurement& measurement) {
  const auto& probes = std::get<RoofFacts>(measurement.facts.value().workload).probes;
  std::vector<double> calls_a_ns(probes.size());
  for (const Round& round : measurement.rounds) {
    for (const Turn& turn : round.turns) {
      if (turn.timed_ns == 0) continue;  // too brief for the clock
      double& best = calls_a_ns.at(static_cast<std::size_t>(turn.probe.value()));
      best = std::max(best, static_cast<double>(turn.calls) / static_cast<double>(turn.timed_ns));
    }
  }
  Roof roof{run_id, measurement.heat};
  for (std::size_t at = 0; at < probes.size(); ++at) {
    const RoofProbe& probe = probes[at];
    const double gflops = calls_a_ns[at] * static_cast<double>(probe.flops_per_call);
    if (probe.roof == "fp32") {
      roof.peak_gflops = gflops;
    } else if (probe.flops_per_call > 0) {
      const double best = peak_gflops_in(roof, probe.roof).value_or(0);
      (roof.tensor_gflops ? *roof.tensor_gflops : roof.tensor_gflops.emplace())
          .set(probe.roof, std::max(gflops, best));
    }
    if (probe.bytes_per_call == 0) continue;
    if (roof.memory.empty() || roof.memory.back().level != probe.roof) {
      roof.memory.push_back({probe.roof, 0, probe.capacity_bytes});
    }
    double& gbps = roof.memory.back().gbps;
    gbps = std::max(gbps, calls_a_ns[at] * static_cast<double>(probe.bytes_per_call));
  }
  return roof;
}

std::optional<double> peak_gflops_in(const Roof& roof, std::string_view format) {
  if (format == "fp32") return roof.peak_gflops;
  return roof.tensor_gflops ? roof.tensor_gflops->number_if_set(format) : std::nullopt;
}

std::optional<Bound> binding_roof(const Roof& roof, const Demand& demand) {
  const bool knows_caches = roof.memory.size() > 1;
  if (!knows_caches && demand.cold_bytes == 0) return std::nullopt;
  Bound bound{"compute", demand.flops / peak_gflops_in(roof, demand.format).value() / 1e9};
  double nearer_bytes = knows_caches ? 0 : demand.bytes;
  for (const MemoryRoof& level : roof.memory) {
    const double time_s =
        std::max(demand.bytes - nearer_bytes, demand.cold_bytes) / level.gbps / 1e9;
    if (time_s > bound.time_s) bound = {level.level, time_s};
    nearer_bytes += static_cast<double>(level.capacity_bytes.value_or(0));
  }
  return bound;
}

}  // namespace labbench
