#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "agent/protocol/fields.h"
#include "src/sweep/plan.h"

namespace labbench {

// Applies the `texts` of `--where KEY=VALUE` to `count` runs. A run must meet a condition on every
// key that is named; conditions on one key are alternatives. Values are read as in a sweep file.
// Throws InputError for a key that no run has, or if no run is left.
std::vector<bool> select(std::span<const std::string> texts, std::size_t count,
                         const std::function<Fields(std::size_t)>& fields_of,
                         std::string_view option = "--where");

// Cuts the heats down to the selected runs, their baselines and their roofs.
void keep_selected(Plan& plan, std::span<const std::string> conditions);

}  // namespace labbench
