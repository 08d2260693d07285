#include "analysis/tables/run_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "agent/protocol/failure.h"
#include "agent/protocol/gemm_spec.h"
#include "analysis/environment_change.h"
#include "analysis/gemm_metrics.h"
#include "analysis/metrics.h"
#include "kernels/tensor_core/gpus.h"

namespace labbench {
namespace {

std::string listed(std::vector<std::string> parts) {
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, ", "));
}

// Of the files that the run used, on the device and from the host.
std::string build_of(const RunRecord& record) {
  std::string text;
  for (const DeviceFile& file : record.files) text += file.sha256 + file.code_path.value_or("");
  const RunSpec& spec = record.spec;
  if (spec.kernel_definition) text += spec.kernel_definition->builtin.value_or("");
  if (spec.kernel_definition && spec.kernel_definition->candidate) {
    const CandidateSpec& candidate = *spec.kernel_definition->candidate;
    for (const CandidateLibrary& library : candidate.libraries) text += library.sha256;
    text += candidate.symbol + " " + candidate.options;
  }
  if (spec.weights_file) text += spec.weights_file->sha256;
  if (spec.model) text += inputs_folder(spec.model->files);
  if (spec.command) text += inputs_folder(spec.command->files);
  if (record.origin) text += record.origin->setup.value_or(text_of(record.metrics, "runtime"));
  return text.empty() || record.status != Status::ok ? "" : sha256(text).substr(0, 8);
}

// What a loaded kernel really was.
std::optional<std::string> library_note(const RunRecord& record) {
  if (record.origin || record.spec.model) {
    const std::string note = text_of(record.metrics, "runtime");
    if (!record.origin) return record.spec.device + ": " + note;
    return fmt::format(
        "{}: {}{}not measured by labbench; an interval is over the samples of one process",
        record.spec.device, note, note.empty() ? "" : "; ");
  }
  const auto* facts = std::get_if<GemmFacts>(&record.measurements.front().facts.value().workload);
  if (facts == nullptr) return std::nullopt;
  const RunSpec& spec = record.spec;
  std::string start = fmt::format("{} on {}", spec.parameters.text("kernel"), spec.device);
  if (facts->gpu) {
    // Our own kernels all say the same.
    if (!kernel_of(spec).vendor)
      start = fmt::format("{} kernels on {}", name_of(kernel_of(spec).api), spec.device);
    start += ", gpu " + text_of(spec.parameters, "gpu");
  }
  start += ": ";
  if (const std::string_view gpu = kernel_of(spec).emulates; !gpu.empty()) {
    const std::string caveat = caveat_of(*kernels::tensor_core::find_gpu(gpu));
    return start +
           fmt::format("the CPU, emulating {}{}{}", gpu, caveat.empty() ? "" : "; ", caveat);
  }
  const auto& kernel = spec.kernel_definition;
  if (!kernel || !kernel->candidate)
    return record.files.empty() ? std::nullopt : std::optional(start + facts->code_path);
  if (facts->gpu) start += facts->code_path + "; ";
  for (const CandidateLibrary& library : kernel->candidate->libraries) {
    if (library.arch != record.environment.value().arch) continue;
    return start + fmt::format("{} {:.8}; weights {}, activations {}, sums {}, outputs {}",
                               std::filesystem::path(library.name).filename().string(),
                               library.sha256, facts->weight_format, facts->activation_format,
                               facts->accumulator_format, facts->output_format);
  }
  return std::nullopt;
}

// By device, and then by the environment's id.
using Machines = std::map<std::string, std::map<std::string, const Environment*>>;

// Devices that are alike share a note.
std::vector<std::string> machine_notes(const Machines& machines) {
  std::vector<std::string> notes;
  std::map<std::string, std::vector<std::string>> alike;
  for (const auto& [device, environments] : machines) {
    for (const auto& [id, it] : environments) {
      if (environments.size() == 1) {
        alike[listed({it->cpu_model, it->isa, it->os})].push_back(device);
        continue;
      }
      notes.push_back(fmt::format("{} in environment {}: {}, {}, CPUs {}, {}, {}, agent {:.8}",
                                  device, id, it->node.value_or(it->hostname), it->cpu_model,
                                  it->cpus, it->os, it->os_kernel, it->agent_sha256));
    }
  }
  for (const auto& [machine, devices] : alike) notes.push_back(listed(devices) + ": " + machine);
  std::ranges::sort(notes);
  return notes;
}

// Each is some work over the time, and so has the time's spread.
void add_rate_intervals(Fields& row) {
  if (!row.has("time_hi_s")) return;
  const double spread = row.number("time_hi_s") / row.number("time_s") - 1;
  for (const char* rate : {"gflops", "useful_gflops", "gbps", "roof_fraction"}) {
    if (row.has(rate)) set_estimate(row, rate, "", {row.number(rate), spread});
  }
}

}  // namespace

Row row_of(const RunRecord& record, std::initializer_list<std::string_view> metrics) {
  Row row{identity_of(record.spec), record.warnings};
  row.fields.set("status", std::string(name_of(record.status)));
  if (record.reason) row.fields.set("reason", std::string(name_of(*record.reason)));
  if (record.detail) row.fields.set("detail", *record.detail);
  if (record.environment) {
    row.fields.set("arch", record.environment->arch);
    if (record.environment->node) row.fields.set("node", *record.environment->node);
    row.fields.set("environment", environment_id(*record.environment));
  }
  if (std::string build = build_of(record); !build.empty())
    row.fields.set("build", std::move(build));
  if (const Value* used = record.metrics.find("threads_used"))
    row.fields.set("threads_used", *used);
  for (const std::string_view name : metrics) {
    if (const Value* value = record.metrics.find(name)) row.fields.set(name, *value);
  }
  return row;
}

void describe_runs(Table& table, std::span<const RunRecord* const> records) {
  std::vector<const RunSpec*> specs;
  Machines machines;
  std::set<std::string> libraries;
  for (std::size_t at = 0; at < records.size(); ++at) {
    const RunRecord& record = *records[at];
    specs.push_back(&record.spec);
    if (record.status != Status::ok) continue;
    machines[record.spec.device].emplace(table.rows[at].fields.text("environment"),
                                         &record.environment.value());
    if (const auto note = library_note(record)) libraries.insert(*note);
  }
  std::vector<std::string> notes = machine_notes(machines);
  notes.insert(notes.end(), libraries.begin(), libraries.end());
  table.notes.insert(table.notes.begin(), notes.begin(), notes.end());
  for (const std::string& name : hidden_differences(table.rows))
    table.columns.insert(table.columns.begin(), identity_column(name, false));
  add_identity_columns(table, specs);
}

Table metrics_table(std::span<const Entry> entries, std::string caption) {
  Table table{.caption = std::move(caption)};
  std::vector<const RunRecord*> records;
  for (const Entry& entry : entries) {
    records.push_back(entry.record);
    Fields& fields = table.rows.emplace_back(row_of(*entry.record, {})).fields;
    fields.set_all(entry.record->metrics);
    if (is_gemm(entry.record->spec)) add_rate_intervals(fields);
  }
  describe_runs(table, records);
  return table;
}

Table export_table(std::span<const Entry> entries) {
  Table table;
  for (const Entry& entry : entries) {
    Fields& fields = table.rows.emplace_back(row_of(*entry.record, {})).fields;
    fields.set("check", entry.record->check);
    fields.set_all(entry.record->metrics);
    std::vector<std::string> reasons;
    for (const auto& [name, why] : entry.record->absent)
      reasons.push_back(name + ": " + to_text(why));
    if (!reasons.empty()) fields.set("absent", fmt::format("{}", fmt::join(reasons, " | ")));
  }
  return table;
}

}  // namespace labbench
