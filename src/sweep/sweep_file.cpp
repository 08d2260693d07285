#include "src/sweep/sweep_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/sweep/kernel_definitions.h"
#include "src/sweep/models.h"
#include "src/sweep/names.h"
#include "src/sweep/report_section.h"
#include "src/sweep/stored_sweep.h"
#include "src/sweep/sweep.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

using yaml::Node;

constexpr std::size_t kMostSweeps = 10'000;

void check_top_level(const Node& root) {
  if (root.kind == Node::Kind::null)
    root.refuse("the file is empty; `labbench init` writes a starter");
  const std::vector<std::string> keys{"name",      "output",   "seed",   "roofs",         "devices",
                                      "kernels",   "defaults", "sweeps", "reconnect_for", "sensors",
                                      "sample_hz", "models",   "report"};
  Node checked{.kind = Node::Kind::map};
  for (const yaml::Member& member : root.map("a sweep file")) {
    const std::string& key = member.key->text;
    if (key.starts_with("x-") || key.starts_with('.')) continue;  // places to keep anchors
    if (member.value->anchored && std::ranges::find(keys, key) == keys.end()) {
      member.key->refuse(
          fmt::format("unknown key {}; to keep an anchor here, name the key {}; or {}",
                      in_quotes(key), in_quotes("x-" + key), suggestion(key, keys)));
    }
    if (key == "workload")
      member.key->refuse("a workload belongs in an item of the list `sweeps:`");
    checked.members.push_back(member);
  }
  checked.allow_only(keys, "at the top level");
}

std::string name_of_sweep(const Node& root, const std::filesystem::path& file) {
  const Node* name = root.find("name");
  if (name == nullptr) return file.stem();
  return name->read_with("name", [](std::string_view text) { return read_name("name", text); });
}

}  // namespace

std::filesystem::path output_of(const Node& root, const std::filesystem::path& file) {
  check_top_level(root);
  const Node* output = root.find("output");
  return file.parent_path() / (output == nullptr ? std::filesystem::path("results") /
                                                       folder_name(name_of_sweep(root, file))
                                                 : output->read_with("output", read_path));
}

Plan plan_from(const Node& root, const std::filesystem::path& file,
               const std::filesystem::path& other_output) {
  const std::filesystem::path output = output_of(root, file);
  const std::filesystem::path folder = file.parent_path();
  Plan plan{.name = name_of_sweep(root, file),
            .file = file,
            .output = other_output.empty() ? output : other_output,
            .devices = read_devices(root, folder),
            .source = yaml::print(without_secrets(root))};
  read_report_section(root);
  plan.shelf = Shelf(plan.output);
  const Node* roofs = root.find("roofs");
  const bool with_roofs = roofs == nullptr || roofs->read_with("roofs", [](std::string_view text) {
    return read_switch("roofs", text);
  });

  WeightFiles weights(folder);
  Models models(root, folder, plan.devices);
  SweepContext context{root.find("defaults"),
                       &root,
                       plan.devices,
                       {read_kernel_definitions(root, folder, plan.shelf), &weights, &models}};
  check_defaults(context);

  const Node* list = root.find("sweeps");
  if (list == nullptr || list->kind == Node::Kind::null || list->one_or_many().empty()) {
    (list == nullptr ? root : *list)
        .refuse("there is nothing to run; add `sweeps: [{workload: gemm, shape: 1024x1024}]`");
  }
  if (list->items.size() > kMostSweeps) {
    list->refuse(fmt::format("a file can hold {} sweeps at most", kMostSweeps));
  }
  std::vector<Sweep> sweeps;
  double combinations = 0;
  for (const Node* node : list->one_or_many()) {
    combinations += count_combinations(sweeps.emplace_back(read_sweep(*node, context)));
    if (combinations <= kMostRuns) continue;
    node->refuse(
        fmt::format("with this sweep the file makes {:.0f} runs, before exclusions, and the "
                    "limit is {}; split it up",
                    combinations, kMostRuns));
  }
  plan.runs.reserve(static_cast<std::size_t>(combinations) + plan.devices.size());
  expand(sweeps, context.definitions, plan);
  if (plan.runs.empty()) list->refuse("there is nothing to run: `exclude` removes every run");
  plan.host_files = weights.paths();
  plan.host_files.insert(models.folders().begin(), models.folders().end());
  if (with_roofs) add_roofs(plan);
  return plan;
}

Plan read_sweep_file(const std::filesystem::path& file, const std::filesystem::path& other_output) {
  return plan_from(*yaml::load(file), file, other_output);
}

}  // namespace labbench
