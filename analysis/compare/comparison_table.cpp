#include <fmt/format.h>

#include "analysis/compare/comparison.h"
#include "analysis/metrics.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"

namespace labbench {
namespace {

Row row_for(const Comparison& comparison, const ComparedMetric& metric) {
  Row row = row_of(*comparison.run->record, {});
  row.warnings = comparison.warnings;
  Fields& fields = row.fields;
  fields.set("status", std::string(status_of(*comparison.run)));
  if (comparison.over_repeats) fields.erase("repeat");
  if (!comparison.baseline_name.empty()) fields.set("baseline", comparison.baseline_name);
  if (comparison.baseline != nullptr)
    fields.set("baseline_id", comparison.baseline->record->spec.id);
  fields.set("metric", metric.name);
  if (!comparison.contrast) return row;
  fields.set(metric.name, comparison.value);
  fields.set("baseline_" + metric.name, comparison.baseline_value);
  set_estimate(fields, "speedup", "", comparison.contrast->ratio());
  if (!comparison.contrast->standard_error) return row;
  fields.set("method", comparison.method);
  fields.set("units", static_cast<std::int64_t>(comparison.units));
  fields.set("p_value", comparison.contrast->p_value());
  return row;
}

void add_verdicts(Table& table, std::span<const Comparison> comparisons, double margin) {
  std::vector<double> p_values;
  for (const Row& row : table.rows) {
    if (row.fields.has("p_value")) p_values.push_back(row.fields.number("p_value"));
  }
  const std::vector<double> q = q_values(p_values);
  auto next_q = q.begin();
  for (std::size_t at = 0; at < comparisons.size(); ++at) {
    Row& row = table.rows[at];
    Verdict verdict = Verdict::unresolved;
    if (row.fields.has("p_value")) {
      row.fields.set("q_value", *next_q);
      verdict = verdict_of(comparisons[at].contrast->ratio(), *next_q++, margin);
      if (verdict == Verdict::unresolved) {
        row.warnings.push_back(
            fmt::format("unresolved: it may lie on either side of the margin; {}",
                        comparisons[at].method.starts_with("repeats")
                            ? "raise `repeats`"
                            : "lower `precision` and raise `max_time`, or `rounds`"));
      }
    }
    row.fields.set("verdict", std::string(name_of(verdict)));
  }
}

}  // namespace

Table comparison_table(std::span<const Comparison> comparisons, const ComparedMetric& metric,
                       double margin) {
  Table table{.caption = "Comparison of " + metric.name};
  std::vector<const RunRecord*> records;
  for (const Comparison& comparison : comparisons) {
    records.push_back(comparison.run->record);
    table.rows.push_back(row_for(comparison, metric));
  }
  add_verdicts(table, comparisons, margin);
  if (any_row_has(table, "baseline")) {
    table.columns.push_back(text_column("against", "baseline"));
  }
  add_estimate_columns(table, "speed-up", "speedup", "", 1);
  table.columns.push_back(text_column("verdict", "verdict"));
  const bool is_time = metric.name.ends_with("_s") && !metric.higher_is_better;
  table.columns.push_back(is_time ? versus_column(metric.name.substr(0, metric.name.size() - 2),
                                                  metric.name, unit_for(table, metric.name, "s"))
                                  : versus_column(metric.name, metric.name, {"", 1}));
  table.columns.push_back({"from", false, [](const Fields& row) {
                             return row.has("method") ? fmt::format("{} {}", row.integer("units"),
                                                                    row.text("method"))
                                                      : std::string(kNoValue);
                           }});
  table.notes.push_back(fmt::format(
      "margin {:g}%; false discoveries are held to 1% over the whole table", margin * 100));
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
