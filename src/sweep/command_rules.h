#pragma once

#include "src/sweep/workload_rules.h"

namespace labbench {

WorkloadRules command_rules();

// A program and its arguments, as the setting `key` lists them.
std::vector<std::string> read_words(const yaml::Node& node, std::string_view key);

}  // namespace labbench
