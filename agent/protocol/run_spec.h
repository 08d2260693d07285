#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "agent/protocol/fields.h"

// Every struct that is sent or stored lists its members once, in `members`; see json.h.
namespace labbench {

// What a kernel name from the sweep's `kernels:` stands for.
struct KernelDefinition {
  std::string builtin;

  void members(auto&& visit) { visit("builtin", builtin); }
};

// One run, with every default filled in and every value in its one canonical spelling.
struct RunSpec {
  std::string id;
  std::string device;
  std::string workload;
  Fields parameters;
  std::int64_t repeat = 1;
  std::optional<KernelDefinition> kernel_definition;

  // These change nothing that is measured, and do not enter the id.
  Fields labels;
  std::optional<double> timeout_s;

  void members(auto&& visit) {
    visit("id", id);
    visit("device", device);
    visit("workload", workload);
    visit("parameters", parameters);
    visit("repeat", repeat);
    visit("kernel_definition", kernel_definition);
    visit("labels", labels);
    visit("timeout_s", timeout_s);
  }
};

}  // namespace labbench
