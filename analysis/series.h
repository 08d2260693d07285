#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/record.h"

namespace labbench {

// A successful measurement's value of `metric` in each round; NaN where a round has none.
std::vector<double> round_values(const RunRecord& record, const Measurement& measurement,
                                 const std::string& metric);

// Those of an `ok` record that have a value in each round, and so can be compared.
std::vector<std::string> comparable_metrics(const RunRecord& record);

// Empty if the name does not tell.
std::optional<bool> is_better_when_higher(std::string_view metric);

}  // namespace labbench
