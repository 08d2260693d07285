#include "src/sweep/sweep.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "agent/protocol/gemm_spec.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

using yaml::Node;

constexpr std::size_t kMostExclusions = 200;

std::vector<std::string> with_names(std::vector<std::string> names,
                                    const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  return names;
}

std::vector<std::string> keys_of(const WorkloadRules& rules) {
  std::vector<std::string> keys{"workload", "devices", "exclude", "interleave",
                                "repeats",  "timeout", "before"};
  if (rules.has_baselines()) keys.emplace_back("baseline");
  keys.insert(keys.end(), rules.extra_keys.begin(), rules.extra_keys.end());
  return with_names(keys, rules.parameters);
}

std::vector<const Node*> values_of(const Node& node, std::string_view name) {
  std::vector<const Node*> values = node.one_or_many();
  if (values.empty()) node.refuse(fmt::format("{} is an empty list; give it a value", name));
  return values;
}

std::vector<std::string> read_choices(const std::vector<const Node*>& nodes, std::string_view noun,
                                      const std::vector<std::string>& names) {
  std::vector<std::string> chosen;
  for (const Node* node : nodes) {
    const std::string name = node->read_with(
        noun, [&](std::string_view text) { return read_choice(noun, text, names); });
    if (std::ranges::find(chosen, name) == chosen.end()) chosen.push_back(name);
  }
  return chosen;
}

// A list of scalars as one.
Node joined(Node node, std::string_view name) {
  if (node.kind != Node::Kind::list) return node;
  for (const Node* item : values_of(node, name)) node.text += item->scalar(name) + ",";
  node.text.pop_back();
  node.kind = Node::Kind::scalar;
  return node;
}

const WorkloadRules& read_workload(const Node& node) {
  std::vector<std::string> names;
  for (const WorkloadRules& rules : workloads()) names.emplace_back(rules.name);
  return *find_workload(read_choices({&node}, "workload", names).front());
}

// Reads one mapping of settings. Those that it lacks come from `fallback`.
class Reader {
 public:
  Reader(const Node& node, const Node* fallback, const SweepContext& context)
      : node_(node), fallback_(fallback), context_(context) {}

  [[nodiscard]] const Node* find(std::string_view key) const {
    const Node* found = node_.find(key);
    if (found == nullptr && fallback_ != nullptr) found = fallback_->find(key);
    return found == nullptr && std::ranges::count(kFileWideKeys, key) > 0 ? context_.root->find(key)
                                                                          : found;
  }

  [[nodiscard]] Sweep read(const WorkloadRules& rules) const {
    Sweep sweep{.place = {.file = node_.file, .line = node_.line, .column = node_.column},
                .rules = &rules,
                .interleave = rules.interleave};
    for (const Parameter& parameter : rules.parameters) {
      // A sweep's own setting also overrides the alternative in `defaults`.
      if (node_.find(parameter.name) == nullptr && !parameter.alternative.empty() &&
          node_.find(parameter.alternative) != nullptr)
        continue;
      if (const Node* node = find(parameter.name)) {
        sweep.axes.push_back({parameter.name, read_axis(*node, parameter)});
      } else if (!parameter.default_text.empty()) {
        sweep.axes.push_back(
            {parameter.name, {parameter.read(parameter.default_text, context_.definitions)}});
      }
    }
    std::vector<Parameter> parameters = rules.parameters;
    if (rules.read_extras != nullptr) {
      auto extras = rules.read_extras([&](std::string_view key) { return find(key); }, node_,
                                      context_.devices.front().folder);
      sweep.seed = std::move(extras.seed);
      for (std::size_t at = 0; at < extras.parameters.size(); ++at) {
        const Parameter& parameter = parameters.emplace_back(extras.parameters[at]);
        sweep.axes.push_back({parameter.name, read_axis(*extras.values[at], parameter)});
      }
    }
    sweep.seed.workload = rules.name;
    sweep.devices = read_devices(find("devices"));
    if (const Node* node = find("exclude")) sweep.exclusions = read_exclusions(*node, parameters);
    if (const Node* node = find("interleave"))
      sweep.interleave = read_interleave(*node, parameters);
    if (find("sustain") != nullptr) {
      if (find("interleave") != nullptr && !sweep.interleave.empty())
        find("interleave")->refuse("under `sustain` each run is alone; remove `interleave`");
      sweep.interleave.clear();
    }
    if (const Node* node = find("before")) {
      sweep.seed.before = node->words("before");
      sweep.seed.labels.set("before", fmt::format("{}", fmt::join(*sweep.seed.before, " ")));
    }
    if (const Node* node = find("baseline"); node != nullptr && rules.has_baselines()) {
      sweep.baseline =
          squeezed(node->scalar("baseline")) == kBestVendor
              ? std::string(kBestVendor)
              : to_text(read_choice_of(*node, rules.parameters.back(), "baseline").value);
    }
    if (const Node* node = find("repeats")) {
      sweep.repeats = node->read_with("repeats", [](std::string_view text) {
        return read_integer("repeats", text, 1, 10'000);
      });
    }
    if (const Node* node = find("timeout")) {
      sweep.seed.timeout_s = node->read_with(
          "timeout", [](std::string_view text) { return read_seconds("timeout", text); });
    }
    return sweep;
  }

 private:
  [[nodiscard]] Choice read_choice_of(const Node& node, const Parameter& parameter,
                                      std::string_view what) const {
    return node.read_with(
        what, [&](std::string_view text) { return parameter.read(text, context_.definitions); });
  }

  [[nodiscard]] std::vector<Choice> read_axis(const Node& node, const Parameter& parameter) const {
    std::vector<Choice> choices;
    std::map<Value, std::size_t> seen;
    const auto add = [&](const Node& item) {
      const Choice choice = read_choice_of(item, parameter, parameter.name);
      const auto [place, is_new] = seen.emplace(choice.value, choices.size());
      if (is_new) choices.push_back({choice.value});
      merge_labels(choices[place->second].labels, choice.labels);
    };
    for (const Node* item : values_of(node, parameter.name)) {
      if (parameter.expand == nullptr) {
        add(parameter.takes_lists ? joined(*item, parameter.name) : *item);
        continue;
      }
      Node one = *item;
      for (const std::string& text : item->read_with(parameter.name, [&](std::string_view all) {
             return parameter.expand(all, context_.definitions);
           })) {
        one.text = text;
        add(one);
      }
    }
    return choices;
  }

  // All of them, if none is named.
  [[nodiscard]] std::vector<const Device*> read_devices(const Node* node) const {
    std::vector<std::string> names;
    for (const Device& device : context_.devices) names.push_back(device.name);
    if (node != nullptr) names = read_choices(values_of(*node, "devices"), "device", names);
    std::vector<const Device*> devices;
    for (const std::string& name : names)
      devices.push_back(&*std::ranges::find(context_.devices, name, &Device::name));
    return devices;
  }

  [[nodiscard]] std::vector<Exclusion> read_exclusions(
      const Node& node, const std::vector<Parameter>& parameters) const {
    if (node.items.size() > kMostExclusions) {
      node.refuse(fmt::format("exclude can have {} rules at most; a rule's values can be lists",
                              kMostExclusions));
    }
    std::vector<Exclusion> exclusions;
    for (const Node* rule : node.one_or_many()) {
      if (rule->map("an exclude rule").empty())
        rule->refuse("an empty rule would exclude every run");
      rule->allow_only(with_names({"device"}, parameters), "in an exclude rule");
      Exclusion& exclusion = exclusions.emplace_back();
      if (const Node* devices = rule->find("device")) {
        for (const Device* device : read_devices(devices)) exclusion["device"].insert(device->name);
      }
      for (const Parameter& parameter : parameters) {
        const Node* values = rule->find(parameter.name);
        if (values == nullptr) continue;
        for (const Choice& choice : read_axis(*values, parameter)) {
          exclusion[parameter.name].insert(choice.value);
        }
      }
    }
    return exclusions;
  }

  static std::vector<std::string> read_interleave(const Node& node,
                                                  const std::vector<Parameter>& parameters) {
    std::vector<std::string> names = with_names({}, parameters);
    std::erase_if(names, is_stopping_parameter);  // a heat has one rule
    names = read_choices(node.one_or_many(), "axis to interleave", names);
    std::ranges::sort(names);
    return names;
  }

  const Node& node_;
  const Node* fallback_;
  const SweepContext& context_;
};

}  // namespace

void merge_labels(Fields& labels, const Fields& more) {
  for (const auto& [name, value] : more) {
    const std::string both = labels.has(name) ? to_text(*labels.find(name)) : "";
    const std::string text = to_text(value);
    if (both.find(text) == std::string::npos)
      labels.set(name, both.empty() ? text : both + kLabelSeparator + text);
  }
}

Sweep read_sweep(const Node& node, const SweepContext& context) {
  static_cast<void>(node.map("a sweep"));
  const Reader reader(node, context.defaults, context);
  const Node* workload = reader.find("workload");
  if (workload == nullptr) {
    node.allow_only(keys_of(workloads().front()), "in a sweep");  // it may be misspelt
    node.refuse("this sweep names no workload; add `workload: gemm`");
  }
  const WorkloadRules& rules = read_workload(*workload);
  node.allow_only(keys_of(rules), fmt::format("for workload {}", rules.name));
  for (const Parameter& parameter : rules.parameters) {
    if (parameter.required && reader.find(parameter.name) == nullptr &&
        (parameter.alternative.empty() || reader.find(parameter.alternative) == nullptr)) {
      node.refuse(fmt::format(
          "workload {} needs `{}`{}", rules.name, parameter.name,
          parameter.alternative.empty() ? "" : fmt::format(" or `{}`", parameter.alternative)));
    }
  }
  Sweep sweep = reader.read(rules);
  if (!rules.has_baselines()) return sweep;
  const std::vector<Choice>& kernels = sweep.axes.back().choices;
  if (!sweep.baseline) {
    sweep.baseline = to_text(kernels.front().value);
  } else if (sweep.baseline != kBestVendor &&
             std::ranges::find(kernels, Value(*sweep.baseline), &Choice::value) == kernels.end()) {
    reader.find("baseline")
        ->refuse(fmt::format(
            "the baseline {} is not among the kernels of the sweep on line {}; add it to `kernel`",
            in_quotes(*sweep.baseline), node.line));
  }
  return sweep;
}

void check_defaults(const SweepContext& context) {
  const Node nothing{.file = context.root->file};
  static_cast<void>(Reader(nothing, nullptr, context).read(workloads().front()));
  if (context.defaults == nullptr) return;
  static_cast<void>(context.defaults->map("defaults"));
  std::vector<std::string> keys;
  for (const WorkloadRules& rules : workloads())
    std::ranges::copy(keys_of(rules), std::back_inserter(keys));
  context.defaults->allow_only(keys, "in defaults");
  if (const Node* workload = context.defaults->find("workload")) read_workload(*workload);
  // Settings that depend on a sweep's own axes are checked where they are used.
  Node independent = *context.defaults;
  std::erase_if(independent.members, [](const yaml::Member& member) {
    return member.key->text == "exclude" || member.key->text == "interleave";
  });
  static_cast<void>(Reader(independent, nullptr, context).read(workloads().front()));
}

}  // namespace labbench
