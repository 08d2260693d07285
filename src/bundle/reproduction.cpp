#include "src/bundle/reproduction.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "agent/protocol/json.h"
#include "agent/protocol/model_spec.h"
#include "agent/protocol/paths.h"
#include "agent/protocol/text.h"
#include "kernels/files/matrix_file.h"
#include "src/sweep/sweep_file.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;
using json::Json;

class SweepWriter {
 public:
  SweepWriter(const FoundInputs& inputs, fs::path work) : inputs_(inputs), work_(std::move(work)) {}

  // Returns its place among the sweeps, each of which is one run.
  std::size_t add(const RunRecord& record) {
    const RunSpec& spec = record.spec;
    const WorkloadRules* rules = find_workload(spec.workload);
    if (rules == nullptr) throw InputError("there is no workload " + in_quotes(spec.workload));
    Json sweep{{"workload", spec.workload}};
    for (const auto& [name, value] : spec.parameters) {
      const std::string text = to_text(value);
      if (name == "interleave") {
        sweep[name] = split(text == "none" ? "" : std::string_view(text), '+');
      } else if (std::ranges::count(rules->parameters, name, &Parameter::name) > 0) {
        sweep[name] = text;
      } else if (spec.command) {
        sweep["with"][name] = text;
      } else {
        sweep["dims"]
             [name.substr(name.starts_with(kDimensionPrefix) ? kDimensionPrefix.size() : 0)] = text;
      }
    }
    if (spec.before) sweep["before"] = *spec.before;
    if (spec.kernel_definition)
      sweep["kernel"] =
          define("kernels", spec.parameters.text("kernel"), kernel_of(*spec.kernel_definition));
    if (spec.command) add_command(*spec.command, sweep);
    if (spec.workload == "gemm" && sweep.contains("weights")) add_weights(record, sweep);
    if (is_of_model(spec))
      sweep["model"] =
          define("models", spec.parameters.text("model"), {{"path", link_all(inputs_of(record))}});
    const auto [place, is_new] = places_.try_emplace(json::dump(sweep), places_.size());
    if (is_new) root["sweeps"].push_back(sweep);
    return place->second;
  }

  Json root = Json::object();

 private:
  std::string link(const fs::path& folder, const InputFile& file) {
    const fs::path name = fs::path(file.name).lexically_normal();
    if (!stays_inside(name) || file.name.starts_with('~'))
      throw InputError("an input is named " + in_quotes(file.name) +
                       ", which is outside its folder");
    const fs::path place = work_ / folder / name;
    fs::create_directories(place.parent_path());
    if (!fs::exists(place)) fs::create_symlink(inputs_.at(file.sha256), place);
    if (!fs::equivalent(place, inputs_.at(file.sha256)))
      throw InputError("two inputs are named " + in_quotes(file.name) +
                       "; reproduce their runs apart, with --where");
    return folder / name;
  }

  // Returns the first.
  std::string link_all(const std::vector<InputFile>& files) {
    if (files.empty()) throw InputError("the record does not say which file it read");
    for (const InputFile& file : files) link(inputs_folder(files), file);
    return link(inputs_folder(files), files.front());
  }

  std::string define(const char* section, const std::string& wanted, const Json& definition) {
    constexpr std::size_t kLongest = 70;
    std::string name = wanted.size() > kLongest ? sha256(wanted).substr(0, 8) : wanted;
    while (root[section].contains(name) && root[section][name] != definition) name += "'";
    root[section][name] = definition;
    return name;
  }

  Json kernel_of(const KernelDefinition& kernel) {
    if (kernel.builtin) return {{"builtin", *kernel.builtin}};
    const CandidateSpec& candidate = kernel.candidate.value();
    Json definition{{"symbol", candidate.symbol}, {"options", candidate.options}};
    if (candidate.api) definition["api"] = name_of(*candidate.api);
    for (const CandidateLibrary& library : candidate.libraries) {
      if (inputs_.contains(library.sha256))
        definition["library"][library.arch] = link_all({{"candidate.so", library.sha256}});
    }
    return definition;
  }

  void add_command(const CommandSpec& command, Json& sweep) {
    sweep["argv"] = command.argv;
    for (const InputFile& file : command.files) sweep["files"].push_back(link("", file));
    for (const MetricRule& rule : command.metrics)
      sweep["metrics"][rule.name] =
          rule.regex ? Json{{"regex", *rule.regex}} : Json{{"json", rule.json_pointer.value()}};
  }

  void add_weights(const RunRecord& record, Json& sweep) {
    const kernels::MatrixName name(record.spec.parameters.text("weights"));
    sweep["weights"] = link_all(inputs_of(record)) + (name.tensor.empty() ? "" : ":" + name.tensor);
    sweep.erase("shape");
  }

  const FoundInputs& inputs_;
  fs::path work_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace

std::vector<std::string> needs_for_trust(const RunSpec& spec) {
  std::vector<std::string> needs;
  if (spec.command)
    needs.push_back(fmt::format("the command {}", fmt::join(spec.command->argv, " ")));
  if (spec.before) needs.push_back(fmt::format("the command {}", fmt::join(*spec.before, " ")));
  if (const Value* flags = spec.parameters.find("flags"); flags != nullptr && !spec.command)
    needs.push_back("the flags " + to_text(*flags));
  for (const char* name : {"governor", "frequency"}) {
    if (const Value* value = spec.parameters.find(name))
      needs.push_back(fmt::format("the setting {} {}", name, to_text(*value)));
  }
  if (spec.kernel_definition && spec.kernel_definition->candidate) {
    for (const CandidateLibrary& library : spec.kernel_definition->candidate->libraries)
      needs.push_back(fmt::format("the library {} ({})", library.name, library.sha256));
  }
  return needs;
}

std::vector<InputFile> inputs_of(const RunRecord& record) {
  const RunSpec& spec = record.spec;
  if (spec.command) return spec.command->files;
  if (spec.model && !spec.model->on_device) return spec.model->files;
  std::vector<InputFile> files;
  if (spec.weights_file)
    files.push_back({fs::path(kernels::MatrixName(spec.parameters.text("weights")).file).filename(),
                     spec.weights_file->sha256});
  // After the runtime's own files come those of a model on the device.
  fs::path folder;
  for (const DeviceFile& file : spec.model && !record.files.empty()
                                    ? std::span(record.files).subspan(1)
                                    : std::span<const DeviceFile>()) {
    const fs::path path(file.path);
    if (path.filename().string().starts_with("libggml") ||
        path.filename().string().starts_with("libllama"))
      continue;
    if (files.empty()) folder = path.parent_path();
    files.push_back({path.lexically_relative(folder), file.sha256});
  }
  return files;
}

Reproduction plan_reproduction(std::span<const RunRecord* const> records, Device device,
                               const FoundInputs& inputs, const fs::path& work,
                               const fs::path& output) {
  SweepWriter writer(inputs, work);
  writer.root["devices"][device.name] = Json::object();
  std::vector<std::size_t> runs;
  std::map<std::string, std::size_t> by_id;
  for (const RunRecord* record : records)
    by_id[record->spec.id] = runs.emplace_back(writer.add(*record));
  Plan plan = plan_from(*yaml::parse(json::dump(writer.root, 1), "the records, as a sweep"),
                        work / "reproduced.yaml", output);
  const auto measured = std::ranges::count_if(
      plan.runs, [](const PlannedRun& run) { return run.spec.workload != kRoofWorkload; });
  if (measured != std::ssize(writer.root["sweeps"]))
    throw InputError("the records do not each stand for one run");
  for (const RunRecord* record : records) {
    std::vector<std::size_t>& baselines = plan.runs[by_id[record->spec.id]].baselines;
    for (const std::string& id : record->baselines) {
      if (by_id.contains(id) && std::ranges::count(baselines, by_id[id]) == 0)
        baselines.push_back(by_id[id]);
    }
  }
  device.folder = work;
  plan.devices = {std::move(device)};
  return {std::move(plan), runs};
}

}  // namespace labbench
