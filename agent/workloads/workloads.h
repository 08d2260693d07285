#pragma once

#include <memory>
#include <string_view>

#include "agent/heat/runner.h"
#include "agent/protocol/run_spec.h"

namespace labbench::agent {

struct Workload {
  std::string_view name;
  // Cheap: it takes no memory and starts nothing.
  std::unique_ptr<Runner> (*make_runner)(const RunSpec&, Bench&);
  // The body of its worker process.
  void (*work)();
};

// Throws std::runtime_error if there is none of that name.
const Workload& workload_named(std::string_view name);

}  // namespace labbench::agent
