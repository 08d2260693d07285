#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "analysis/tables/tables.h"

namespace labbench {

// A campaign's current plan as far as it is measured, for reports.
struct StoredCampaign {
  std::vector<RunRecord> records;       // in the plan's order
  std::vector<RunRecord> missing;       // a stand-in for each run that has no readable record
  std::vector<std::string> unreadable;  // a message for each such file

  // They point into `records`.
  [[nodiscard]] std::vector<Entry> entries() const;
  [[nodiscard]] std::vector<Entry> entries_with_missing() const;

  // By device.
  [[nodiscard]] std::map<std::string, std::size_t> unmeasured() const;
};

// Throws InputError if the folder holds no campaign.
StoredCampaign load_campaign(const std::filesystem::path& folder);

using RoofsByHeat = std::map<std::string, const Measurement*>;
RoofsByHeat roofs_by_heat(std::span<const RunRecord> records);
// With its roofs and metrics worked out from the raw data.
RunRecord derived_again(RunRecord record, const RoofsByHeat& roofs);

struct Reparsed {
  std::size_t records = 0;
  std::size_t changed = 0;
  std::vector<std::string> unreadable;
};

// Derives the metrics of every record again, in the plan or not, and stores those that change.
Reparsed reparse_campaign(const std::filesystem::path& folder);

}  // namespace labbench
