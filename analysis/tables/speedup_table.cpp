#include <fmt/format.h>

#include <algorithm>

#include "agent/protocol/gemm_spec.h"
#include "analysis/gemm_metrics.h"
#include "analysis/metrics.h"
#include "analysis/pairing.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "analysis/tables/tables.h"

namespace labbench {
namespace {

// Every figure is from the heat that the two shared, which need not be the first of either.
void add_comparison(Row& row, const RunRecord& run, const RunRecord& baseline, const Pair& pair) {
  Fields& fields = row.fields;
  fields.set("heat", pair.run->heat);
  set_estimate(fields, "speedup", "", speedup(pair));
  for (const auto& [prefix, side] : {std::pair{"", pair.run}, {"baseline_", pair.baseline}}) {
    fields.set(fmt::format("{}time_s", prefix), mean_call_time_s(side->rounds).value);
    if (const auto prepare_s = preparation_s(side->rounds)) {
      fields.set(fmt::format("{}prepare_s", prefix), *prepare_s);
    }
  }
  if (const auto calls = break_even_calls(pair)) fields.set("break_even_calls", *calls);

  row.warnings = measurement_warnings(run, *pair.run);
  for (const std::string& warning : measurement_warnings(baseline, *pair.baseline)) {
    if (std::ranges::count(row.warnings, warning) == 0)
      row.warnings.push_back("its baseline: " + warning);
  }
  if (pair.run->environment) {
    row.warnings.emplace_back("the pair was measured after the environment had changed");
  }
  fields.set("baseline_id", baseline.spec.id);
}

Row comparison_row(const RunRecord& run, const RunRecord* baseline) {
  Row row = row_of(run, {});
  if (baseline != nullptr) row.fields.set("baseline", baseline->spec.parameters.text("kernel"));
  if (run.status != Status::ok) return row;
  if (baseline == nullptr) {
    row.warnings = {"its baseline has not been measured"};
  } else if (baseline->status != Status::ok) {
    row.warnings = {fmt::format("its baseline is {}: {}", name_of(baseline->status),
                                baseline->detail.value_or(""))};
  } else if (const auto pair = shared_heat(run, *baseline)) {
    add_comparison(row, run, *baseline, *pair);
  } else {
    row.warnings = {why_no_shared_heat(run, *baseline)};
  }
  return row;
}

std::string break_even_cell(const Fields& row) {
  if (row.has("break_even_calls")) return to_text(row.integer("break_even_calls"));
  if (!row.has("speedup")) return std::string(kNoValue);
  return row.has("speedup_hi") && row.number("speedup_hi") < 1 ? "never" : "unresolved";
}

}  // namespace

Table speedup_table(std::span<const Entry> entries) {
  Table table{.caption = "Speed-up, paired by round"};
  std::vector<const RunRecord*> records;
  for (const Entry& entry : entries) {
    if (entry.baselines.size() > 1 && std::ranges::all_of(entry.baselines, [](const RunRecord* it) {
          return is_vendors(it->spec);
        })) {
      records.push_back(entry.record);
      Row& row = table.rows.emplace_back(comparison_row(
          *entry.record, entry.baselines[fastest_vendor(*entry.record, entry.baselines)]));
      if (const auto lack = absent_vendors(*entry.record, entry.baselines);
          lack && row.fields.has("speedup"))
        row.warnings.push_back(*lack);
      continue;
    }
    for (std::size_t at = 0; at < entry.record->baselines.size(); ++at) {
      records.push_back(entry.record);
      table.rows.push_back(comparison_row(
          *entry.record, at < entry.baselines.size() ? entry.baselines[at] : nullptr));
    }
  }
  const auto loners = std::ranges::count_if(entries, [&](const Entry& entry) {
    const RunRecord& record = *entry.record;
    return is_gemm(record.spec) && record.baselines.empty() && !entry.is_baseline;
  });
  if (loners > 0) {
    table.notes.push_back(
        fmt::format("left out: {} with no baseline; a sweep needs several kernels, and its "
                    "baseline must not be excluded",
                    counted(loners, "run")));
  }
  const Unit unit = unit_for(table, "time_s", "s");
  table.columns.push_back(text_column("against", "baseline"));
  add_estimate_columns(table, "speed-up", "speedup", "", 1);
  table.columns.push_back(versus_column("time", "time_s", unit));
  table.columns.push_back(versus_column("prepare", "prepare_s", unit));
  table.columns.push_back({"calls to pay off", true, break_even_cell});
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
