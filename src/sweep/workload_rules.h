#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/run_spec.h"
#include "src/sweep/weight_files.h"
#include "src/sweep/yaml_tree.h"

namespace labbench {

class Models;

// The names that a sweep file defines for itself.
struct Definitions {
  std::map<std::string, KernelDefinition> kernels;
  WeightFiles* weights = nullptr;
  Models* models = nullptr;
};

// One value of an axis, and the labels that it gives to its runs.
struct Choice {
  Value value;
  Fields labels;
};

struct Parameter {
  std::string name;
  // Throws InputError.
  Choice (*read)(std::string_view text, const Definitions&);
  // As a user would type it. With none, and not required, the parameter is absent from the run.
  // A parameter that is added later must be of that kind, or every stored run id would change.
  std::string_view default_text;
  bool required = false;     // it or its `alternative`
  bool takes_lists = false;  // a list within the axis is one value, with commas between its items
  // For a text that can stand for several values. Throws InputError.
  std::vector<std::string> (*expand)(std::string_view text, const Definitions&) = nullptr;
  std::string_view alternative;
};

// A sweep's setting, or else the default; or null.
using FindSetting = std::function<const yaml::Node*(std::string_view key)>;

// What the host knows about a workload.
struct WorkloadRules {
  std::string_view name;
  // From the outermost axis to the innermost. If `kernel` is last, baselines are chosen along it.
  std::vector<Parameter> parameters;
  std::vector<std::string> interleave;  // the default, sorted
  // Settles what one parameter implies for another. Throws InputError if they contradict.
  void (*resolve)(RunSpec&, const Definitions&);

  struct Guess {
    double start_s;
    double call_s;
    bool one_shot = false;  // a round is one call
  };
  // For a typical machine.
  Guess (*guess)(const RunSpec&);

  // For a workload with settings that are not parameters, or with axes that the sweep names.
  struct Extras {
    RunSpec seed;  // what every run of the sweep starts as
    std::vector<Parameter> parameters;
    std::vector<const yaml::Node*> values;  // one for each of those
  };
  std::vector<std::string> extra_keys;
  Extras (*read_extras)(const FindSetting&, const yaml::Node& sweep,
                        const std::filesystem::path& folder) = nullptr;

  [[nodiscard]] bool has_baselines() const { return parameters.back().name == "kernel"; }
};

// `precision`, `max_time`, `rounds`, `seed` and those of the machine's state, which start every
// workload's parameters.
std::vector<Parameter> common_parameters(std::string_view default_max_time);
bool is_stopping_parameter(std::string_view name);
// A number, or "all".
Choice read_threads(std::string_view text, const Definitions& /*unused*/);

// Those that a sweep can name.
std::span<const WorkloadRules> workloads();
const WorkloadRules* find_workload(std::string_view name);

}  // namespace labbench
