#include <fmt/format.h>

#include <set>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "analysis/tables/tables.h"

namespace labbench {

Table energy_table(std::span<const Entry> entries) {
  Table table{.caption = "Energy"};
  std::vector<const RunRecord*> records;
  std::set<std::string> coverage;
  for (const Entry& entry : entries) {
    const RunRecord& record = *entry.record;
    if (record.spec.workload == kRoofWorkload) continue;
    records.push_back(&record);
    Row& row = table.rows.emplace_back(
        row_of(record, {"time_s", "power_w", "idle_power_w", "temperature_c", "clock_mhz"}));
    for (const auto& [name, value] : record.metrics) {
      if (name.starts_with("energy_") || name.starts_with("net_energy_"))
        row.fields.set(name, value);
    }
    for (const char* name : {"energy_j", "net_energy_j"}) {
      if (record.absent.has(name))
        row.warnings.push_back(fmt::format("no {}: {}", name, record.absent.text(name)));
    }
    if (row.fields.has("energy_covers")) {
      coverage.insert(fmt::format("energy on {} covers {}", record.spec.device,
                                  row.fields.text("energy_covers")));
    }
  }
  const Unit time = unit_for(table, "time_s", "s");
  const Unit call = unit_for(table, "energy_j", "J");
  const Unit token = unit_for(table, "energy_per_token_j", "J");
  const auto add = [&](const std::string& header, const std::string& field, const Unit& unit) {
    if (!any_row_has(table, field)) return;
    table.columns.push_back(
        number_column(fmt::format("{} ({})", header, unit.name), field, significant, unit.scale));
  };
  add("time", "time_s", time);
  add_estimate_columns(table, fmt::format("a call ({})", call.name), "energy", "_j", call.scale);
  add("above idle", "net_energy_j", call);
  add("a token", "energy_per_token_j", token);
  add("above idle", "net_energy_per_token_j", token);
  add("GPU 0", "energy_gpu0_j", call);
  add("power", "power_w", {"W", 1});
  add("idle", "idle_power_w", {"W", 1});
  add("hottest", "temperature_c", {"°C", 1});
  add("clock", "clock_mhz", {"MHz", 1});
  table.notes.assign(coverage.begin(), coverage.end());
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
