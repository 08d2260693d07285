#include <fmt/format.h>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "analysis/tables/tables.h"

namespace labbench {

Table start_table(std::span<const Entry> entries) {
  Table table{.caption = "Starting in a fresh process"};
  std::vector<const RunRecord*> records;
  for (const Entry& entry : entries) {
    const RunRecord& record = *entry.record;
    if (record.spec.workload == kRoofWorkload) continue;
    records.push_back(&record);
    table.rows.push_back(
        row_of(record, {"load_s", "load_lo_s", "load_hi_s", "first_call_s", "first_call_lo_s",
                        "first_call_hi_s", "time_s", "time_lo_s", "time_hi_s"}));
  }
  for (const auto& [header, stem] :
       {std::pair{"load", "load"}, {"first call", "first_call"}, {"later calls", "time"}}) {
    const Unit unit = unit_for(table, stem + std::string("_s"), "s");
    add_estimate_columns(table, fmt::format("{} ({})", header, unit.name), stem, "_s", unit.scale);
  }
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
