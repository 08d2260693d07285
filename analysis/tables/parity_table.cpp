#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "agent/protocol/gemm_spec.h"
#include "analysis/gemm_metrics.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "analysis/tables/tables.h"

namespace labbench {
namespace {

// Runs that agree in these were given the same W and X.
std::string inputs_of(const RunSpec& spec) {
  const GemmSpec gemm(spec);  // throws if a parameter that the key needs is missing
  return std::to_string(gemm.batch) + " " + weights_key(spec);
}

// In steps from one fp32 number to the next.
void add_distance(Fields& row, const RunRecord& run, const RunRecord& reference) {
  const auto bits_of = [](const RunRecord& it) -> const auto& {
    return std::get<GemmFacts>(it.measurements.front().facts.value().workload).output_bits;
  };
  const auto& ours = bits_of(run);
  const auto& theirs = bits_of(reference);
  if (&run == &reference || !ours || !theirs || ours->size() != theirs->size() || ours->empty())
    return;
  const auto place = [](std::uint32_t bits) {
    return std::int64_t{bits & 0x7FFF'FFFF} * (bits >> 31 == 0 ? 1 : -1);
  };
  std::vector<std::int64_t> steps;
  for (std::size_t at = 0; at < ours->size(); ++at)
    steps.push_back(std::abs(place((*ours)[at]) - place((*theirs)[at])));
  std::ranges::sort(steps);
  row.set("median_ulps", steps[steps.size() / 2]);
  row.set("max_ulps", steps.back());
  row.set("ulps_from", reference.spec.id);
}

std::string scientific(double value) { return value == 0 ? "0" : fmt::format("{:.1e}", value); }

}  // namespace

Table parity_table(std::span<const Entry> entries) {
  Table table{.caption = "Parity"};
  std::vector<const RunRecord*> records;
  std::map<std::string, std::map<std::string, std::int64_t>> groups_by_inputs;
  std::map<std::string, const RunRecord*> references;
  for (const Entry& entry : entries) {
    const RunRecord& record = *entry.record;
    if (!is_gemm(record.spec)) continue;
    records.push_back(&record);
    Row& row =
        table.rows.emplace_back(row_of(record, {"weight_format", "output_sha256", "rel_error",
                                                "format_rel_error", "emulator_match"}));
    if (!row.fields.has("output_sha256")) continue;
    auto& groups = groups_by_inputs[inputs_of(record.spec)];
    const auto group = groups.emplace(row.fields.text("output_sha256"), groups.size() + 1).first;
    row.fields.set("bits_group", group->second);
    add_distance(row.fields, record,
                 *references.emplace(inputs_of(record.spec), &record).first->second);
  }
  table.columns = {
      text_column("weights", "weight_format"),
      {"output hash", false,
       [](const Fields& row) {
         return row.has("output_sha256") ? row.text("output_sha256").substr(0, 12)
                                         : row.text("status");
       }},
      number_column("bits", "bits_group", [](double group) { return fmt::format("#{}", group); }),
      number_column("median ulps", "median_ulps", whole),
      number_column("most ulps", "max_ulps", whole),
      number_column("error", "rel_error", scientific),
      number_column("format loss", "format_rel_error", scientific),
  };
  table.notes = {"bits: runs with the same inputs and the same number gave identical outputs",
                 "ulps: from the first run here with the same inputs, over 64 sampled outputs",
                 "error: relative RMS against fp64 on the kernel's own rounded operands",
                 "format loss: relative RMS that rounding the fp32 operands causes"};
  if (any_row_has(table, "emulator_match")) {
    table.columns.push_back(text_column("as emulated", "emulator_match"));
  }
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
