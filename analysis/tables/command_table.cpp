#include <fmt/format.h>

#include <algorithm>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "analysis/tables/tables.h"

namespace labbench {

Table command_table(std::span<const Entry> entries) {
  Table table{.caption = "Programs"};
  std::vector<const RunRecord*> records;
  std::vector<std::string> picked;
  for (const Entry& entry : entries) {
    const RunRecord& record = *entry.record;
    if (!record.spec.command) continue;
    records.push_back(&record);
    table.rows.emplace_back(row_of(record, {})).fields.set_all(record.metrics);
    for (const MetricRule& rule : record.spec.command->metrics) {
      if (std::ranges::count(picked, rule.name) == 0) picked.push_back(rule.name);
    }
  }
  const Unit unit = unit_for(table, "time_s", "s");
  add_estimate_columns(table, fmt::format("time ({})", unit.name), "time", "_s", unit.scale);
  table.columns.push_back(
      number_column("peak memory (MiB)", "peak_memory_bytes", significant, 0x1p-20));
  for (const std::string& name : picked) add_estimate_columns(table, name, name, "", 1);
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
