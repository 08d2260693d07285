#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "agent/protocol/gemm_spec.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "analysis/tables/tables.h"

namespace labbench {
namespace {

// Runs that agree in these were given the same W and X.
std::string inputs_of(const RunSpec& spec) {
  return to_text(spec.parameters.integer("batch")) + " " + weights_key(spec);
}

std::string scientific(double value) { return value == 0 ? "0" : fmt::format("{:.1e}", value); }

}  // namespace

Table parity_table(std::span<const Entry> entries) {
  Table table{.caption = "Parity"};
  std::vector<const RunRecord*> records;
  std::map<std::string, std::map<std::string, std::int64_t>> groups_by_inputs;
  for (const Entry& entry : entries) {
    const RunRecord& record = *entry.record;
    if (record.spec.workload != "gemm") continue;
    records.push_back(&record);
    Row& row =
        table.rows.emplace_back(row_of(record, {"weight_format", "output_sha256", "rel_error",
                                                "format_rel_error", "emulator_match"}));
    if (!row.fields.has("output_sha256")) continue;
    auto& groups = groups_by_inputs[inputs_of(record.spec)];
    const auto group = groups.emplace(row.fields.text("output_sha256"), groups.size() + 1).first;
    row.fields.set("bits_group", group->second);
  }
  table.columns = {
      text_column("weights", "weight_format"),
      {"output hash", false,
       [](const Fields& row) {
         return row.has("output_sha256") ? row.text("output_sha256").substr(0, 12)
                                         : row.text("status");
       }},
      number_column("bits", "bits_group", [](double group) { return fmt::format("#{}", group); }),
      number_column("error", "rel_error", scientific),
      number_column("format loss", "format_rel_error", scientific),
  };
  table.notes = {"bits: runs with the same inputs and the same number gave identical outputs",
                 "error: relative RMS against fp64 on the kernel's own rounded operands",
                 "format loss: relative RMS that rounding the fp32 operands causes"};
  if (std::ranges::any_of(table.rows,
                          [](const Row& row) { return row.fields.has("emulator_match"); })) {
    table.columns.push_back(text_column("as emulated", "emulator_match"));
  }
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
