#pragma once

#include <string>
#include <vector>

#include "src/sweep/workload_rules.h"

namespace labbench {

WorkloadRules gemm_rules();

std::vector<std::string> builtin_kernel_names();

}  // namespace labbench
