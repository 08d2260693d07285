#include <fmt/format.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <map>
#include <set>

#include "agent/protocol/gemm_spec.h"
#include "analysis/gemm_metrics.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "analysis/tables/tables.h"

namespace labbench {

std::string roof_title(std::string name) {
  if (name != "compute") boost::to_upper(name);
  return name;
}

std::string roof_owner(const RunRecord& record) {
  if (is_on_gpu(record.spec)) {
    return fmt::format("{}'s GPU {} in {}", record.spec.device,
                       record.spec.parameters.integer("gpu"),
                       kernel_of(record.spec).api == kernels::Api::cuda ? "CUDA" : "OpenCL");
  }
  const std::size_t threads = record.measurements.front().facts.value().cpus.size();
  std::string text = fmt::format("{} at {}", record.spec.device, counted(threads, "thread"));
  for (const std::string_view name : std::span(kRoofParameters).subspan(1)) {
    if (const Value* value = record.spec.parameters.find(name))
      text += fmt::format(", {} {}", name, parameter_text(name, *value));
  }
  return text;
}

namespace {

std::string roof_note(const RunRecord& record, const Roof& roof) {
  std::string note =
      fmt::format("roofs of {}: {} GFLOP/s", roof_owner(record), significant(roof.peak_gflops));
  for (const auto& [format, gflops] : roof.tensor_gflops.value_or(Fields())) {
    note += fmt::format(", {} in {}", significant(std::get<double>(gflops)), format);
  }
  for (const MemoryRoof& level : roof.memory) {
    note += fmt::format(", {} {} GB/s", roof_title(level.level), significant(level.gbps));
  }
  return note;
}

}  // namespace

Table roofline_table(std::span<const Entry> entries) {
  Table table{.caption = "Roofline"};
  std::vector<const RunRecord*> records;
  std::set<std::string> roofs;
  for (const Entry& entry : entries) {
    const RunRecord& record = *entry.record;
    if (!is_gemm(record.spec)) continue;
    records.push_back(&record);
    table.rows.push_back(
        row_of(record, {"time_s", "time_lo_s", "time_hi_s", "gflops", "useful_gflops", "gbps",
                        "intensity_flop_per_byte", "roof", "roof_fraction"}));
    if (record.metrics.has("roof")) {
      roofs.insert(roof_note(record, record.measurements.front().roof.value()));
    }
  }
  std::vector<std::string> problem = varying_fields(table.rows);
  std::erase_if(problem, [](const std::string& name) {
    return name == "kernel" || name == "isa" || name == "build";
  });
  std::map<std::string, std::vector<std::pair<Row*, EstimateFields>>> rivals;
  for (Row& row : table.rows) {
    if (row.fields.has("time_s"))
      rivals[key_of(row.fields, problem)].emplace_back(&row, EstimateFields("time", "_s"));
  }
  for (const auto& [key, group] : rivals) mark_best(group, false);
  const Unit unit = unit_for(table, "time_s", "s");
  add_estimate_columns(table, fmt::format("time ({})", unit.name), "time", "_s", unit.scale);
  table.columns.push_back(number_column("GFLOP/s", "gflops"));
  table.columns.push_back(number_column("GB/s", "gbps"));
  table.columns.push_back(number_column("FLOP/B", "intensity_flop_per_byte"));
  table.columns.push_back({"roof", false, [](const Fields& row) {
                             return row.has("roof") ? roof_title(row.text("roof"))
                                                    : std::string(kNoValue);
                           }});
  table.columns.push_back(number_column("of roof", "roof_fraction", percentage));
  table.notes.assign(roofs.begin(), roofs.end());
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
