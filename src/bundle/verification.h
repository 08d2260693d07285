#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "src/campaign/stored_campaign.h"

namespace labbench {

// What in the record does not follow from its raw data.
std::optional<std::string> fault_in(const RunRecord& record, const RoofsByHeat& roofs);

struct Verified {
  std::vector<std::string> faults;
  std::size_t records = 0;
  std::size_t unmeasured = 0;
};

Verified verify_bundle(const std::filesystem::path& folder);

}  // namespace labbench
