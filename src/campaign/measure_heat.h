#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analysis/record.h"
#include "src/campaign/agent_link.h"
#include "src/campaign/progress.h"
#include "src/sweep/plan.h"

namespace labbench {

// Has the agent run rounds until the stopping rule is met. Returns a measurement for each run.
std::vector<Measurement> measure_heat(AgentLink& link, const Plan& plan,
                                      std::span<const std::size_t> runs, HeatProgress& progress);

}  // namespace labbench
