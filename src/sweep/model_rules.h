#pragma once

#include "src/sweep/workload_rules.h"

namespace labbench {

WorkloadRules llama_rules();
WorkloadRules onnx_rules();

}  // namespace labbench
