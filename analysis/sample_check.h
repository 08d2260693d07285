#pragma once

#include <optional>
#include <string>

#include "analysis/record.h"

// Samples come from a device or from a stranger's file. The rest of the analysis relies on these
// checks: a successful measurement has facts and rounds, each round has calls, and no sum of its
// counters overflows.
namespace labbench {

// What is wrong with a measurement that claims success, if anything.
std::optional<std::string> fault_in(const Measurement& measurement);

// Throws std::runtime_error for such a fault, or if the record is `ok` with nothing to show for it.
void check_samples(const RunRecord& record);

}  // namespace labbench
