#include <fmt/format.h>

#include <algorithm>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "analysis/tables/tables.h"

namespace labbench {

Table command_table(std::span<const Entry> entries) {
  const std::vector<Entry> programs =
      entries_where(entries, [](const RunRecord& it) { return it.spec.command.has_value(); });
  Table table = metrics_table(programs, "Programs");
  std::vector<std::string> picked;
  for (const Entry& entry : programs) {
    for (const MetricRule& rule : entry.record->spec.command.value().metrics) {
      if (std::ranges::count(picked, rule.name) == 0) picked.push_back(rule.name);
    }
  }
  const Unit unit = unit_for(table, "time_s", "s");
  add_estimate_columns(table, fmt::format("time ({})", unit.name), "time", "_s", unit.scale);
  table.columns.push_back(
      number_column("peak memory (MiB)", "peak_memory_bytes", significant, 0x1p-20));
  for (const std::string& name : picked) add_estimate_columns(table, name, name, "", 1);
  return table;
}

}  // namespace labbench
