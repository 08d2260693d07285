#pragma once

#include "src/sweep/workload_rules.h"

namespace labbench {

WorkloadRules command_rules();

}  // namespace labbench
