#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/run_spec.h"

namespace labbench {

// The names that a sweep file defines for itself.
struct Definitions {
  std::map<std::string, KernelDefinition> kernels;
};

// One value of an axis, and the labels that it gives to its runs.
struct Choice {
  Value value;
  Fields labels;
};

struct Parameter {
  std::string_view name;
  // Throws InputError.
  Choice (*read)(std::string_view text, const Definitions&);
  // As a user would type it. With none, and not required, the parameter is absent from the run.
  // A parameter that is added later must be of that kind, or every stored run id would change.
  std::string_view default_text;
  bool required = false;
};

// What the host knows about a workload.
struct WorkloadRules {
  std::string_view name;
  // From the outermost axis to the innermost. Baselines are chosen along `kernel`, which is last.
  std::vector<Parameter> parameters;
  std::vector<std::string> interleave;  // the default, sorted
  // Settles what one parameter implies for another. Throws InputError if they contradict.
  void (*resolve)(RunSpec&, const Definitions&);

  struct Guess {
    double start_s;
    double call_s;
  };
  // For a typical machine.
  Guess (*guess)(const RunSpec&);
};

// `precision`, `max_time`, `rounds` and `seed`, which start every workload's parameters.
std::vector<Parameter> common_parameters(std::string_view default_max_time);
bool is_stopping_parameter(std::string_view name);

// Those that a sweep can name.
std::span<const WorkloadRules> workloads();
const WorkloadRules* find_workload(std::string_view name);

}  // namespace labbench
