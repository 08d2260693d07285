#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/sweep/workload_rules.h"
#include "src/sweep/yaml_tree.h"

namespace labbench {

struct Axis {
  std::string_view name;
  std::vector<Choice> choices;
};

// Matches the runs that have, for every key, one of its values.
using Exclusion = std::map<std::string, std::set<Value>>;

// One item of `sweeps:`, checked, and with the defaults filled in.
struct Sweep {
  yaml::Node place;  // for errors; it has no content
  const WorkloadRules* rules = nullptr;
  std::vector<std::string> devices;
  std::vector<Axis> axes;  // in the order of the rules' parameters
  std::vector<Exclusion> exclusions;
  std::vector<std::string> interleave;  // sorted
  std::optional<std::string> baseline;
  std::int64_t repeats = 1;
  std::optional<double> timeout_s;
};

// What a sweep inherits from its file.
struct SweepContext {
  const yaml::Node* defaults = nullptr;
  const yaml::Node* seed = nullptr;
  std::vector<std::string> devices;
  Definitions definitions;
};

Sweep read_sweep(const yaml::Node& node, const SweepContext& context);

// Even a default that every sweep overrides must be valid.
void check_defaults(const SweepContext& context);

}  // namespace labbench
