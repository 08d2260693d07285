#include "src/sweep/models.h"

#include <fmt/format.h>

#include <algorithm>

#include "agent/protocol/file_hashes.h"
#include "agent/protocol/model_spec.h"
#include "agent/protocol/text.h"
#include "analysis/model_metrics.h"
#include "src/sweep/globs.h"
#include "src/sweep/names.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;
using yaml::Node;

std::map<std::string, std::string> read_places(const Node& node, std::span<const Device> devices) {
  std::vector<std::string> names;
  std::map<std::string, std::string> places;
  for (const Device& device : devices) {
    names.push_back(device.name);
    if (node.kind != Node::Kind::map) places[device.name] = node.scalar("on_device");
  }
  for (const auto& [key, value] : node.members) {
    places[key->read_with("a device", [&](std::string_view text) {
      return read_choice("device", text, names);
    })] = value->scalar("a path");
  }
  return places;
}

Fields read_labels(const Node& node) {
  std::set<std::string> taken{"layer", "imported_from"};
  for (const WorkloadRules& rules : workloads()) {
    for (const Parameter& parameter : rules.parameters) taken.insert(parameter.name);
  }
  Fields labels;
  for (const auto& [key, value] : node.map("labels")) {
    if (is_model_metric(key->text) || key->text.starts_with(kDimensionPrefix))
      taken.insert(key->text);
    labels.set(read_column_name(*key, taken),
               value->read_with("a label",
                                [](std::string_view text) { return read_name("a label", text); }));
  }
  return labels;
}

}  // namespace

Models::Models(const Node& root, fs::path folder, std::span<const Device> devices)
    : folder_(std::move(folder)) {
  const Node* section = root.find("models");
  if (section == nullptr) return;
  for (const auto& [name, node] : read_named_entries(*section, "model", {})) {
    node->allow_only({"path", "on_device", "labels"}, "for a model");
    Named& model = named_[name];
    if (const Node* path = node->find("path")) model.path = path->scalar("path");
    if (const Node* places = node->find("on_device"))
      model.on_device = read_places(*places, devices);
    if (const Node* labels = node->find("labels")) model.labels = read_labels(*labels);
    if (!model.path && model.on_device.empty())
      node->refuse("a model needs `path`, for a file here, or `on_device`, for one that is there");
  }
}

std::vector<std::string> Models::names_for(std::string_view text) const {
  text = trimmed(text);
  std::vector<std::string> names;
  for (const auto& [name, model] : named_) {
    if (lower_case(name) == lower_case(text)) return {name};
    names.push_back(name);
  }
  std::vector<std::string> files = files_matching(folder_, std::string(text));
  std::error_code absent;
  if (fs::exists(folder_ / read_path(files.front()), absent)) return files;
  throw InputError(
      fmt::format("there is no file {}{}", (folder_ / read_path(text)).string(),
                  names.empty() ? "; for one on a device, define it in `models:` with `on_device`"
                                : ", and no such name in `models:`; " + suggestion(text, names)));
}

Fields Models::labels_of(const std::string& name) const {
  return named_.contains(name) ? named_.at(name).labels : Fields();
}

ModelSpec Models::locate(const RunSpec& spec) {
  const std::string& name = spec.parameters.text("model");
  const Named model = named_.contains(name) ? named_.at(name) : Named{name};
  if (model.on_device.contains(spec.device)) return {.on_device = model.on_device.at(spec.device)};
  if (!model.path) {
    throw InputError(fmt::format(
        "the model {} has no place on the device {}; add one to `on_device`, or a `path`",
        in_quotes(name), in_quotes(spec.device)));
  }
  ModelSpec& located = located_[{*model.path, spec.workload}];
  if (!located.files.empty()) return located;
  const fs::path file = fs::absolute(folder_ / read_path(*model.path));
  try {
    std::vector<std::string> names = companions_of(file, spec.workload);
    names.insert(names.begin(), file.filename());
    for (const std::string& part : names)
      located.files.push_back({part, remembered_sha256(file.parent_path() / part)});
  } catch (const std::runtime_error& error) {
    throw InputError(error.what());
  }
  folders_[inputs_folder(located.files)] = file.parent_path();
  return located;
}

}  // namespace labbench
