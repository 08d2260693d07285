#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/metrics.h"
#include "analysis/pairing.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"

namespace labbench {
namespace {

std::int64_t threads_of(const RunRecord& record) {
  const Value* used = record.metrics.find("threads_used");
  const auto* count =
      std::get_if<std::int64_t>(used == nullptr ? record.spec.parameters.find("threads") : used);
  return count == nullptr ? 0 : *count;
}

// Some imported runs have only their decode rate.
std::optional<double> time_of(const RunRecord& record) {
  if (record.metrics.has("time_s") || !record.metrics.has("decode_tps"))
    return record.metrics.number_if_set("time_s");
  return 1 / record.metrics.number("decode_tps");
}

void add_ratio(Row& row, const RunRecord& run, const RunRecord& fewest) {
  const auto pair = &run == &fewest ? std::nullopt : shared_heat(run, fewest);
  const Estimate ratio =
      pair ? speedup(*pair) : Estimate{time_of(fewest).value() / time_of(run).value()};
  if (!run.metrics.has("time_s")) row.warnings.emplace_back("it is of the decode rate alone");
  if (!pair && &run != &fewest && !run.origin)
    row.warnings.emplace_back(
        "it did not take turns with the fewest threads, so it has no interval; add threads to "
        "`interleave`");
  set_estimate(row.fields, "speedup", "", ratio);
  row.fields.set("threads_used", threads_of(run));
  row.fields.set("baseline_id", fewest.spec.id);
  row.fields.set("baseline_threads", threads_of(fewest));
  row.fields.set("efficiency", ratio.value * static_cast<double>(threads_of(fewest)) /
                                   static_cast<double>(threads_of(run)));
}

}  // namespace

Table scaling_table(std::span<const Entry> entries) {
  std::vector<Row> rows;
  std::vector<const RunRecord*> all;
  std::vector<bool> is_context;
  for (const Entry& entry : entries) {
    const RunSpec& spec = entry.record->spec;
    if (spec.workload == kRoofWorkload || spec.command || !spec.parameters.has("threads")) continue;
    all.push_back(entry.record);
    is_context.push_back(entry.is_context);
    rows.push_back(row_of(*entry.record, {"time_s"}));
  }
  std::vector<std::string> others = varying_fields(rows);
  std::erase(others, "threads");
  std::map<std::string, std::size_t> places;
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const std::size_t place =
        places.try_emplace(key_of(rows[at].fields, others), places.size()).first->second;
    groups.resize(places.size());
    groups[place].push_back(at);
  }
  Table table{.caption = "Scaling with threads"};
  std::vector<const RunRecord*> records;
  for (std::vector<std::size_t>& group : groups) {
    if (group.size() < 2) continue;
    std::ranges::stable_sort(group, {}, [&](std::size_t at) { return threads_of(*all[at]); });
    const RunRecord* fewest = nullptr;
    for (const std::size_t at : group) {
      const bool counts = time_of(*all[at]) && threads_of(*all[at]) > 0;
      if (counts && fewest == nullptr) fewest = all[at];
      if (is_context[at]) continue;
      Row& row = table.rows.emplace_back(std::move(rows[at]));
      records.push_back(all[at]);
      if (counts) add_ratio(row, *all[at], *fewest);
    }
  }
  const Unit unit = unit_for(table, "time_s", "s");
  table.columns.push_back(
      number_column(fmt::format("time ({})", unit.name), "time_s", significant, unit.scale));
  add_estimate_columns(table, "speed-up", "speedup", "", 1);
  table.columns.push_back(number_column("efficiency", "efficiency", percentage));
  table.notes.emplace_back("against the same run with the fewest threads, paired by round");
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
