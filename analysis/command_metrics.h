#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/record.h"

namespace labbench {

// Adds to an `ok` record that already has its time.
void derive_command_metrics(RunRecord& record);

// What is wrong with the pointer or the expression, if anything.
std::optional<std::string> fault_in(const MetricRule& rule);

// The number that `rule` picks from a program's output. JSON is the whole output, or else the last
// line that has the value. Of an expression's matches the last counts.
std::optional<double> pick_metric(const MetricRule& rule, std::string_view output);

// Whether labbench has a column of that name in the rows of a command.
bool is_reserved_name(std::string_view name);

}  // namespace labbench
