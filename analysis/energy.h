#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/record.h"

namespace labbench {

// Adds to an `ok` record that already has its time: the energy figures, or why there are none.
void derive_energy_metrics(RunRecord& record);

void add_energy_warnings(const Measurement& measurement, std::vector<std::string>& warnings);

// One round's value of such a metric, if it has one.
std::optional<double> energy_metric_in(const RunSpec& spec, const Measurement& measurement,
                                       const Round& round, const std::string& metric);

}  // namespace labbench
