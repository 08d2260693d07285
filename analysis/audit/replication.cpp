#include <fmt/format.h>

#include "analysis/audit/audit.h"
#include "analysis/compare/sides.h"
#include "analysis/tables/cells.h"

namespace labbench {

std::optional<Replication> most_favourable(std::span<const Entry> entries) {
  const Entry* best = nullptr;
  std::optional<Pair> pair;
  std::size_t pairs = 0;
  for (const Entry& entry : entries) {
    const auto candidate = entry.baselines.empty()
                               ? std::nullopt
                               : shared_heat(*entry.record, *entry.baselines.front());
    if (!candidate) continue;
    ++pairs;
    if (pair && speedup(*candidate).value <= speedup(*pair).value) continue;
    best = &entry;
    pair = candidate;
  }
  if (best == nullptr) return std::nullopt;
  const RunRecord& run = *best->record;
  const RunRecord& baseline = *best->baselines.front();
  const auto time_of = [](const Measurement* it) { return mean_call_time_s(it->rounds).value; };
  const Estimate ratio = speedup(*pair);
  Replication found{.speedup = ratio.value,
                    .time_s = time_of(pair->run),
                    .baseline_time_s = time_of(pair->baseline),
                    .baseline_roof_fraction = baseline.metrics.number_if_set("roof_fraction")};
  found.batch = run.spec.parameters.number("batch");
  if (ratio.spread) {
    found.speedup_lo = ratio.low();
    found.speedup_hi = ratio.high();
  }
  if (run.metrics.has("energy_j") && baseline.metrics.has("energy_j")) {
    found.energy_ratio = baseline.metrics.number("energy_j") / run.metrics.number("energy_j");
  }
  for (const Entry& entry : entries) {
    if (!entry.record->spec.parameters.is("kernel", "csr") || entry.baselines != best->baselines)
      continue;
    if (const auto csr = shared_heat(*entry.record, baseline)) found.csr_time_s = time_of(csr->run);
  }
  Comparison flags{best};
  flags.add_warnings_of(run, *pair->run, "measured: ");
  flags.add_warnings_of(baseline, *pair->baseline, "measured: ");
  found.warnings = flags.warnings;
  const Fields& terms = run.spec.parameters;
  found.notes = {
      fmt::format("measured: on {}, {}, the largest speed-up of {}, which flatters it: {} against "
                  "{}, batch {}, pattern {}, cache {}, {} (run {})",
                  run.environment.value().cpu_model, run.environment->isa, counted(pairs, "pair"),
                  terms.text("kernel"), baseline.spec.parameters.text("kernel"), found.batch,
                  terms.text("pattern"), terms.text("cache"),
                  counted(pair->run->facts.value().cpus.size(), "thread"), run.spec.id)};
  if (!found.energy_ratio && run.absent.has("energy_j"))
    found.notes.push_back("measured: no energy, as " + run.absent.text("energy_j"));
  return found;
}

}  // namespace labbench
