#pragma once

#include <string>
#include <vector>

#include "analysis/record.h"

namespace labbench {

inline bool is_gemm(const RunSpec& spec) { return spec.workload == GemmFacts::kName; }

// Adds to an `ok` record that already has its time.
void derive_gemm_metrics(RunRecord& record);

void add_gemm_warnings(const RunSpec& spec, const GemmFacts& facts, const Measurement& measurement,
                       std::vector<std::string>& warnings);

// A GPU multiplies narrow activations on its tensor cores.
std::string arithmetic_format(const RunSpec& spec, const GemmFacts& facts);

}  // namespace labbench
