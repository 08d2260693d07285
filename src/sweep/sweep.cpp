#include "src/sweep/sweep.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/sweep/values.h"

namespace labbench {
namespace {

using yaml::Node;

constexpr std::size_t kMostExclusions = 200;

std::vector<std::string> with_parameters(std::vector<std::string> names,
                                         const WorkloadRules& rules) {
  for (const Parameter& parameter : rules.parameters) names.emplace_back(parameter.name);
  return names;
}

std::vector<std::string> keys_of(const WorkloadRules& rules) {
  return with_parameters(
      {"workload", "devices", "baseline", "exclude", "interleave", "repeats", "timeout"}, rules);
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
    return found == nullptr && key == "seed" ? context_.seed : found;
  }

  [[nodiscard]] Sweep read(const WorkloadRules& rules) const {
    Sweep sweep{.place = {.file = node_.file, .line = node_.line, .column = node_.column},
                .rules = &rules,
                .devices = context_.devices,
                .interleave = rules.interleave};
    for (const Parameter& parameter : rules.parameters) {
      if (const Node* node = find(parameter.name)) {
        sweep.axes.push_back({parameter.name, read_axis(*node, parameter)});
      } else if (!parameter.default_text.empty()) {
        sweep.axes.push_back(
            {parameter.name, {parameter.read(parameter.default_text, context_.definitions)}});
      }
    }
    if (const Node* node = find("devices")) sweep.devices = read_devices(*node);
    if (const Node* node = find("exclude")) sweep.exclusions = read_exclusions(*node, rules);
    if (const Node* node = find("interleave")) sweep.interleave = read_interleave(*node, rules);
    if (const Node* node = find("baseline")) {
      sweep.baseline = to_text(read_choice_of(*node, rules.parameters.back(), "baseline").value);
    }
    if (const Node* node = find("repeats")) {
      sweep.repeats = node->read_with("repeats", [](std::string_view text) {
        return read_integer("repeats", text, 1, 10'000);
      });
    }
    if (const Node* node = find("timeout")) {
      sweep.timeout_s = node->read_with(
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
    std::set<Value> seen;
    for (const Node* item : values_of(node, parameter.name)) {
      Choice choice = read_choice_of(*item, parameter, parameter.name);
      if (seen.insert(choice.value).second) choices.push_back(std::move(choice));
    }
    return choices;
  }

  [[nodiscard]] std::vector<std::string> read_devices(const Node& node) const {
    return read_choices(values_of(node, "devices"), "device", context_.devices);
  }

  [[nodiscard]] std::vector<Exclusion> read_exclusions(const Node& node,
                                                       const WorkloadRules& rules) const {
    if (node.items.size() > kMostExclusions) {
      node.refuse(fmt::format("exclude can have {} rules at most; a rule's values can be lists",
                              kMostExclusions));
    }
    std::vector<Exclusion> exclusions;
    for (const Node* rule : node.one_or_many()) {
      if (rule->map("an exclude rule").empty())
        rule->refuse("an empty rule would exclude every run");
      rule->allow_only(with_parameters({"device"}, rules), "in an exclude rule");
      Exclusion& exclusion = exclusions.emplace_back();
      if (const Node* devices = rule->find("device")) {
        for (const std::string& device : read_devices(*devices)) exclusion["device"].insert(device);
      }
      for (const Parameter& parameter : rules.parameters) {
        const Node* values = rule->find(parameter.name);
        if (values == nullptr) continue;
        for (const Choice& choice : read_axis(*values, parameter)) {
          exclusion[std::string(parameter.name)].insert(choice.value);
        }
      }
    }
    return exclusions;
  }

  static std::vector<std::string> read_interleave(const Node& node, const WorkloadRules& rules) {
    std::vector<std::string> names = with_parameters({}, rules);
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
    if (parameter.required && reader.find(parameter.name) == nullptr) {
      node.refuse(fmt::format("workload {} needs `{}`", rules.name, parameter.name));
    }
  }
  Sweep sweep = reader.read(rules);
  const std::vector<Choice>& kernels = sweep.axes.back().choices;
  if (!sweep.baseline) {
    sweep.baseline = to_text(kernels.front().value);
  } else if (std::ranges::find(kernels, Value(*sweep.baseline), &Choice::value) == kernels.end()) {
    reader.find("baseline")
        ->refuse(fmt::format(
            "the baseline {} is not among the kernels of the sweep on line {}; add it to `kernel`",
            in_quotes(*sweep.baseline), node.line));
  }
  return sweep;
}

void check_defaults(const SweepContext& context) {
  if (context.seed != nullptr) {
    const Node nothing{.file = context.seed->file};
    static_cast<void>(Reader(nothing, nullptr, context).read(workloads().front()));
  }
  if (context.defaults == nullptr) return;
  static_cast<void>(context.defaults->map("defaults"));
  std::vector<std::string> keys;
  for (const WorkloadRules& rules : workloads())
    std::ranges::copy(keys_of(rules), std::back_inserter(keys));
  context.defaults->allow_only(keys, "in defaults");
  if (const Node* workload = context.defaults->find("workload")) read_workload(*workload);
  for (const WorkloadRules& rules : workloads()) {
    static_cast<void>(Reader(*context.defaults, nullptr, context).read(rules));
  }
}

}  // namespace labbench
