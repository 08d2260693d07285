#pragma once

#include <string>
#include <vector>

#include "src/sweep/sweep_file.h"

namespace labbench::test {

// Without roofs.
inline Plan plan_of(const std::string& text) {
  return plan_from(*yaml::parse(text + "\nroofs: off\n", "s.yaml"), "dir/s.yaml");
}

// Of one gemm sweep with these settings.
inline Plan gemm_plan(const std::string& settings) {
  return plan_of("sweeps: [{workload: gemm, " + settings + "}]");
}

inline std::vector<std::string> ids_of(const Plan& plan) {
  std::vector<std::string> ids;
  for (const PlannedRun& run : plan.runs) ids.push_back(run.spec.id);
  return ids;
}

}  // namespace labbench::test
