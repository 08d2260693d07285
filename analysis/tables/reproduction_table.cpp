#include "analysis/tables/reproduction_table.h"

#include <fmt/format.h>

#include <set>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"

namespace labbench {

Table reproduction_table(std::span<const RunRecord* const> originals,
                         std::span<const RunRecord* const> again) {
  Table table{.caption = "Reproduced on " + again.front()->spec.device};
  std::vector<const RunSpec*> specs;
  std::set<std::string> machines;
  for (std::size_t at = 0; at < originals.size(); ++at) {
    const RunRecord& before = *originals[at];
    const RunRecord& now = *again[at];
    specs.push_back(&before.spec);
    Row& row = table.rows.emplace_back(Row{identity_of(before.spec), now.warnings});
    Fields& fields = row.fields;
    const Fields outcome = row_of(now, {"time_s", "time_lo_s", "time_hi_s"}).fields;
    for (const char* name : {"status", "reason", "detail", "time_s", "time_lo_s", "time_hi_s"}) {
      if (const Value* value = outcome.find(name)) fields.set(name, *value);
    }
    fields.set("reproduced_id", now.spec.id);
    fields.set("original_time_s", before.metrics.number("time_s"));
    if (now.status != Status::ok) continue;
    fields.set("time_ratio", now.metrics.number("time_s") / before.metrics.number("time_s"));
    if (before.metrics.has("output_sha256") && now.metrics.has("output_sha256"))
      fields.set("bits", now.metrics.is("output_sha256", before.metrics.text("output_sha256"))
                             ? "match"
                             : "differ");
    machines.insert(
        fmt::format("then: {} was {}", before.spec.device, before.environment.value().cpu_model));
    machines.insert(
        fmt::format("now: {} is {}", now.spec.device, now.environment.value().cpu_model));
  }
  const Unit unit = unit_for(table, "original_time_s", "s");
  table.columns = {text_column("bits", "bits"),
                   number_column(fmt::format("then ({})", unit.name), "original_time_s",
                                 significant, unit.scale)};
  add_estimate_columns(table, fmt::format("now ({})", unit.name), "time", "_s", unit.scale);
  table.columns.push_back(number_column("now / then", "time_ratio"));
  table.notes.assign(machines.rbegin(), machines.rend());
  add_identity_columns(table, specs);
  return table;
}

}  // namespace labbench
