#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "src/sweep/device.h"
#include "src/sweep/workload_rules.h"
#include "src/sweep/yaml_tree.h"

namespace labbench {

// Adds labels. Where two that differ meet, as of two named layers with one shape, both stay.
inline constexpr char kLabelSeparator = '|';
void merge_labels(Fields& labels, const Fields& more);

struct Axis {
  std::string name;
  std::vector<Choice> choices;
};

// Matches the runs that have, for every key, one of its values.
using Exclusion = std::map<std::string, std::set<Value>>;

// One item of `sweeps:`, checked, and with the defaults filled in.
struct Sweep {
  yaml::Node place;  // for errors; it has no content
  const WorkloadRules* rules = nullptr;
  RunSpec seed;
  std::vector<const Device*> devices;
  std::vector<Axis> axes;  // in the order of the rules' parameters
  std::vector<Exclusion> exclusions;
  std::vector<std::string> interleave;  // sorted
  std::optional<std::string> baseline;
  std::optional<std::int64_t> repeats;

  // Devices in a group are compared with each other, and that pairs them by repeat.
  [[nodiscard]] std::int64_t repeats_on(const Device& device) const {
    return repeats.value_or(device.group ? 5 : 1);
  }
};

inline constexpr std::array<std::string_view, 3> kFileWideKeys{"seed", "sensors", "sample_hz"};

// What a sweep inherits from its file.
struct SweepContext {
  const yaml::Node* defaults = nullptr;
  const yaml::Node* root = nullptr;  // which can set kFileWideKeys
  std::span<const Device> devices;
  Definitions definitions;
};

Sweep read_sweep(const yaml::Node& node, const SweepContext& context);

// Even a default that every sweep overrides must be valid.
void check_defaults(const SweepContext& context);

}  // namespace labbench
