#pragma once

#include <string>
#include <vector>

#include "analysis/record.h"

// Temperature, clock, throttling and other processes, while a run was measured.
namespace labbench {

// Adds to an `ok` record.
void derive_state_metrics(RunRecord& record);

void add_state_warnings(const Measurement& measurement, std::vector<std::string>& warnings);

}  // namespace labbench
