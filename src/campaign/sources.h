#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "src/sweep/plan.h"

// Where a campaign's sweep file and input files were when it was last run. A file that is no longer
// there has not changed, as results are often read on another machine.
namespace labbench {

std::string print_sources(const Plan& plan);

// A message for each input, such as a candidate, that has other contents than the runs had.
std::vector<std::string> changed_inputs(const std::filesystem::path& campaign);

std::optional<std::filesystem::path> sweep_file_of(const std::filesystem::path& campaign);

}  // namespace labbench
