#include <fmt/format.h>

#include <utility>

#include "agent/protocol/units.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/estimate.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/sweep/selection.h"
#include "src/sweep/sweep_file.h"
#include "src/system/say.h"

namespace labbench::cli {

namespace {

// It takes the plan apart as it goes, as a large one would otherwise be held twice.
Table table_of(Plan plan) {
  std::vector<const RunSpec*> specs;
  for (const PlannedHeat& heat : plan.heats) {
    for (const std::size_t run : heat) {
      const RunSpec& spec = plan.runs[run].spec;
      if (spec.workload != kRoofWorkload) specs.push_back(&spec);
    }
  }
  Table table{.of_records = false, .caption = "Plan of " + plan.name};
  add_identity_columns(table, specs);
  table.columns.insert(table.columns.begin(),
                       {text_column("heat", "heat"), text_column("id", "id")});

  table.rows.reserve(specs.size());
  double seconds = 0;
  std::int64_t heats = 0;
  for (PlannedHeat& heat : plan.heats) {
    const double heat_s = estimate_heat(plan, heat).seconds;
    seconds += heat_s;
    if (plan.runs[heat.front()].spec.workload == kRoofWorkload) continue;
    ++heats;
    for (const std::size_t run : heat) {
      const PlannedRun taken = std::move(plan.runs[run]);
      Fields& row = table.rows.emplace_back(Row{identity_of(taken.spec)}).fields;
      row.reserve(row.size() + 2);
      row.set("heat", heats);
      row.set("estimate_s", heat_s / static_cast<double>(heat.size()));
    }
    heat = PlannedHeat();
  }
  const std::size_t roofs = plan.heats.size() - static_cast<std::size_t>(heats);
  table.notes = {fmt::format(
      "{} in {}, and {}: up to about {} on one typical machine", counted(specs.size(), "run"),
      counted(plan.heats.size() - roofs, "heat"), counted(roofs, "roof"), duration_text(seconds))};
  return table;
}

}  // namespace

int plan(const Arguments& arguments) {
  Plan plan = read_sweep_file(arguments.file, arguments.output);
  keep_selected(plan, arguments.where);
  const Table table = table_of(std::move(plan));
  print(table, arguments.format);
  if (is_for_programs(arguments.format)) say(table.notes.front());
  return kDone;
}

}  // namespace labbench::cli
