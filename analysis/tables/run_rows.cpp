#include "analysis/tables/run_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <unordered_map>

#include "agent/protocol/failure.h"
#include "agent/protocol/gemm_spec.h"
#include "analysis/environment_change.h"
#include "analysis/metrics.h"
#include "analysis/tables/cells.h"
#include "kernels/tensor_core/gpus.h"

namespace labbench {
namespace {

// From the problem to the way that it is solved. Other names follow in alphabetical order.
constexpr std::array<std::string_view, 17> kOrder{
    "id",    "campaign", "device",  "workload", "argv", "model",   "weights", "layer", "shape",
    "batch", "sparsity", "pattern", "cache",    "gpu",  "threads", "isa",     "kernel"};

auto rank(std::string_view name) {
  return std::pair(std::ranges::find(kOrder, name) - kOrder.begin(), name);
}

template <class Visit>
void for_each_identity_field(const RunSpec& spec, const Visit& visit) {
  visit("device", spec.device);
  visit("workload", spec.workload);
  for (const auto& [name, value] : spec.parameters) visit(name, value);
  for (const auto& [name, value] : spec.labels) visit(name, value);
  visit("repeat", spec.repeat);
}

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
    const Value* runtime = record.metrics.find("runtime");
    const std::string note = runtime == nullptr ? "" : to_text(*runtime);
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
    start += ", gpu " + to_text(*spec.parameters.find("gpu"));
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

}  // namespace

Column identity_column(const std::string& name, bool numeric) {
  const auto cell = [name](const Fields& row) -> std::string {
    const Value* value = row.find(name);
    if (value == nullptr) return std::string(kNoValue);
    if (name == "threads" && *value == Value("all") && row.has("threads_used"))
      return fmt::format("all ({})", row.integer("threads_used"));
    return parameter_text(name, *value);
  };
  return {name, numeric, cell, "", Column::Role::key};
}

std::string text_of(const Fields& fields, std::string_view name) {
  const Value* value = fields.find(name);
  return value == nullptr ? "" : to_text(*value);
}

std::string key_of(const Fields& fields, std::span<const std::string> names) {
  std::string key;
  for (const std::string& name : names) key += text_of(fields, name) + '\0';
  return key;
}

bool is_determined(std::span<const Row> rows, const std::string& name,
                   std::span<const std::string> by) {
  std::unordered_map<std::string, std::string> values;
  return std::ranges::all_of(rows, [&](const Row& row) {
    const std::string value = text_of(row.fields, name);
    const bool is_unknown = value.empty() && (name == "environment" || name == "build");
    return is_unknown || values.try_emplace(key_of(row.fields, by), value).first->second == value;
  });
}

std::vector<std::string> hidden_differences(std::span<const Row> rows) {
  std::vector<std::string> names;
  if (!is_determined(rows, "environment", std::array<std::string, 1>{"device"}))
    names.emplace_back("environment");
  if (!is_determined(rows, "build",
                     std::array<std::string, 8>{"device", "workload", "kernel", "gpu", "model",
                                                "mode", "argv", "weights"})) {
    names.emplace_back("build");
  }
  return names;
}

std::vector<std::string> varying_fields(std::span<const Row> rows) {
  std::set<std::string> names;
  for (const Row& row : rows) {
    for (const auto& [name, value] : row.fields) {
      if (name == "status") break;  // the identity comes first
      names.insert(name);
    }
  }
  std::vector<std::string> varying;
  std::ranges::copy_if(names, std::back_inserter(varying), [&](const std::string& name) {
    return name != "id" && !is_determined(rows, name, {});
  });
  std::ranges::sort(varying, {}, rank);
  std::ranges::copy(hidden_differences(rows), std::back_inserter(varying));
  return varying;
}

std::string title_of(const Fields& fields, std::span<const std::string> names) {
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    const Value* value = fields.find(name);
    if (value == nullptr) continue;
    const bool speaks = name == "kernel" || name == "device" || name == "model" ||
                        name == "shape" || name == "layer";
    parts.push_back((speaks ? "" : name + " ") + parameter_text(name, *value));
  }
  return listed(parts);
}

Fields identity_of(const RunSpec& spec) {
  std::vector<std::pair<decltype(rank("")), Value>> entries;
  for_each_identity_field(spec, [&](std::string_view name, const Value& value) {
    entries.emplace_back(rank(name), value);
  });
  std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first; });
  Fields fields;
  fields.reserve(entries.size() + 2);
  fields.set("id", spec.id);
  for (auto& [order, value] : entries) fields.set(order.second, std::move(value));
  return fields;
}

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

std::string parameter_text(std::string_view name, const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) {
    if (name == "sparsity" || name == "precision") return fmt::format("{:.12g}%", *number * 100);
    if (name == "max_time" || name == "sustain" || name == "idle")
      return fmt::format("{} s", *number);
    if (name == "frequency") return fmt::format("{} MHz", *number);
    if (name == "cooldown") return fmt::format("{} °C", *number);
  }
  return to_text(value);
}

std::string short_title(std::span<const RunSpec* const> specs) {
  const RunSpec& first = *specs.front();
  std::string title = first.device + " " + first.workload;
  if (first.command)
    title += fmt::format(", {:.60}", fmt::format("{}", fmt::join(first.command->argv, " ")));
  for (const std::string_view name :
       {"model", "weights", "shape", "batch", "sparsity", "threads", "kernel"}) {
    std::vector<std::string> values;
    for (const RunSpec* spec : specs) {
      const Value* value = spec->parameters.find(name);
      if (value == nullptr || *value == Value(0.0)) continue;
      const std::string text = parameter_text(name, *value);
      if (std::ranges::count(values, text) == 0) values.push_back(text);
    }
    if (values.empty()) continue;
    const bool is_plain =
        name == "model" || name == "weights" || name == "shape" || name == "kernel";
    title +=
        fmt::format(", {}{}{}", is_plain ? "" : name, is_plain ? "" : " ", fmt::join(values, "/"));
  }
  return first.repeat == 1 ? title : fmt::format("{}, repeat {}", title, first.repeat);
}

std::string trouble_text(const RunSpec& spec, const Failure& failure) {
  return fmt::format("{} ({}): {}: {}", short_title(std::array{&spec}), spec.id,
                     name_of(failure.reason), failure.detail);
}

void add_identity_columns(Table& table, std::span<const RunSpec* const> specs) {
  struct Seen {
    Value first;
    std::size_t alike = 0;
  };
  std::map<std::string_view, Seen> seen;
  for (const RunSpec* spec : specs) {
    for_each_identity_field(*spec, [&](std::string_view name, const Value& value) {
      auto found = seen.find(name);
      if (found == seen.end()) found = seen.emplace(name, Seen{value}).first;
      if (found->second.first == value) ++found->second.alike;
    });
  }
  std::vector<std::pair<std::string, Seen>> ordered(seen.begin(), seen.end());
  std::ranges::sort(ordered, {}, [](const auto& entry) { return rank(entry.first); });

  std::vector<Column> columns;
  std::vector<std::string> constants;
  for (const auto& [name, values] : ordered) {
    // How many "all" came to can differ from row to row.
    if (values.alike < specs.size() || name == "kernel" ||
        (name == "threads" && values.first == Value("all"))) {
      columns.push_back(identity_column(name, !std::holds_alternative<std::string>(values.first)));
    } else if (name != "repeat" || values.first != Value(std::int64_t{1})) {
      constants.push_back(name + " " + parameter_text(name, values.first));
    }
  }
  table.columns.insert(table.columns.begin(), columns.begin(), columns.end());
  if (!constants.empty()) table.caption += fmt::format(": {}", fmt::join(constants, ", "));
}

void describe_runs(Table& table, std::span<const RunRecord* const> records) {
  std::vector<const RunSpec*> specs;
  std::map<std::string, std::map<std::string, const Environment*>> machines;
  std::set<std::string> libraries;
  for (std::size_t at = 0; at < records.size(); ++at) {
    const RunRecord& record = *records[at];
    specs.push_back(&record.spec);
    if (record.status != Status::ok) continue;
    machines[record.spec.device].emplace(table.rows[at].fields.text("environment"),
                                         &record.environment.value());
    if (const auto note = library_note(record)) libraries.insert(*note);
  }
  std::vector<std::string> notes;
  for (const auto& [device, environments] : machines) {
    for (const auto& [id, it] : environments) {
      notes.push_back(
          environments.size() == 1
              ? fmt::format("{}: {}", device, listed({it->cpu_model, it->isa, it->os}))
              : fmt::format("{} in environment {}: {}, {}, CPUs {}, {}, {}, agent {:.8}", device,
                            id, it->node.value_or(it->hostname), it->cpu_model, it->cpus, it->os,
                            it->os_kernel, it->agent_sha256));
    }
  }
  notes.insert(notes.end(), libraries.begin(), libraries.end());
  table.notes.insert(table.notes.begin(), notes.begin(), notes.end());
  for (const std::string& name : hidden_differences(table.rows))
    table.columns.insert(table.columns.begin(), identity_column(name, false));
  add_identity_columns(table, specs);
}

Table metrics_table(std::span<const Entry> entries, std::string caption,
                    const std::function<bool(const RunRecord&)>& belongs,
                    std::vector<const RunRecord*>& records) {
  Table table{.caption = std::move(caption)};
  for (const Entry& entry : entries) {
    if (!belongs(*entry.record)) continue;
    records.push_back(entry.record);
    Fields& fields = table.rows.emplace_back(row_of(*entry.record, {})).fields;
    fields.set_all(entry.record->metrics);
    // These are some work over the time.
    for (const char* rate : {"gflops", "useful_gflops", "gbps", "roof_fraction"}) {
      if (entry.record->spec.workload == "gemm" && fields.has(rate) && fields.has("time_hi_s"))
        set_estimate(
            fields, rate, "",
            {fields.number(rate), fields.number("time_hi_s") / fields.number("time_s") - 1});
    }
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
