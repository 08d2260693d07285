#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/record.h"
#include "src/sweep/plan.h"

// Measuring someone else's records again. They become a sweep file, and so meet all of its checks.
namespace labbench {

// What of the run would execute code that came with it, or change the machine's settings.
std::vector<std::string> needs_for_trust(const RunSpec& spec);

// The files that the run read, which only their hashes identify. A candidate is not among them.
std::vector<InputFile> inputs_of(const RunRecord& record);

using FoundInputs = std::map<std::string, std::filesystem::path>;  // by hash

struct Reproduction {
  Plan plan;
  std::vector<std::size_t> runs;  // the place in the plan of each record
};

// Links the inputs into `work`, an empty folder. Throws InputError.
Reproduction plan_reproduction(std::span<const RunRecord* const> records, Device device,
                               const FoundInputs& inputs, const std::filesystem::path& work,
                               const std::filesystem::path& output);

}  // namespace labbench
