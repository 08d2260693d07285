#pragma once

#include <cstddef>
#include <span>

#include "src/sweep/plan.h"

namespace labbench {

// For a typical machine, if the intervals never tighten.
struct HeatEstimate {
  std::size_t rounds = 0;
  double seconds = 0;
};

HeatEstimate estimate_heat(const Plan& plan, std::span<const std::size_t> runs);

}  // namespace labbench
