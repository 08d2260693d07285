#pragma once

#include <cstddef>
#include <vector>

#include "agent/heat/runner.h"

namespace labbench::agent {

// Throws an `unsupported` RunFailure, with the sizes, if the run cannot fit even alone.
void require_memory(const MemoryNeed& need, double available_bytes);

// Splits the runs that `order` lists into waves that each fit in memory, keeping that order.
std::vector<std::vector<std::size_t>> split_into_waves(const std::vector<MemoryNeed>& needs,
                                                       const std::vector<std::size_t>& order,
                                                       double available_bytes);

}  // namespace labbench::agent
