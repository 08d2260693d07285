#pragma once

#include <filesystem>

#include "analysis/audit/claim.h"
#include "src/sweep/plan.h"

namespace labbench {

// Throws InputError.
Claim read_claim_file(const std::filesystem::path& file);

// The claim's problem on this machine, in every way that the claim leaves open and that could help
// it.
Plan plan_for(const Claim& claim, const std::filesystem::path& output);

}  // namespace labbench
