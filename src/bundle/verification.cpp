#include "src/bundle/verification.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "src/bundle/anonymiser.h"
#include "src/bundle/sums.h"
#include "src/campaign/results_folder.h"
#include "src/system/parallel.h"

namespace labbench {
namespace {

// Another machine's mathematical library may round differently.
std::optional<std::string> first_difference(const Fields& stored, const Fields& derived) {
  for (const auto& [name, value] : stored) {
    if (!derived.has(name)) return name;
  }
  for (const auto& [name, value] : derived) {
    const auto* number = std::get_if<double>(&value);
    const auto* other = std::get_if<double>(stored.find(name));
    const bool is_close = number != nullptr && other != nullptr &&
                          std::abs(*number - *other) <= 1e-9 * std::abs(*number);
    if (!is_close && !stored.is(name, value)) return name;
  }
  return std::nullopt;
}

// An id is of the spec before any name in it was replaced.
bool is_relabelled(const RunRecord& record) {
  return !record.origin && run_id(record.spec) != record.spec.id &&
         !Anonymiser::may_have_cleaned(identity_text(record.spec));
}

}  // namespace

std::optional<std::string> fault_in(const RunRecord& record, const RoofsByHeat& roofs) {
  if (record.status == Status::ok && !record.origin && record.measurements.front().failure)
    return "it says ok, and its measurement failed";
  const RunRecord derived = derived_again(record, roofs);
  if (const auto name = first_difference(record.metrics, derived.metrics))
    return *name + " does not follow from its raw data";
  if (record.warnings != derived.warnings || record.check != derived.check)
    return "its warnings or its check do not follow from its raw data";
  return std::nullopt;
}

Verified verify_bundle(const std::filesystem::path& folder) {
  Verified verified{.faults = faults_in_sums(folder)};
  if (!exists(folder / kBundledIndex))
    verified.faults.push_back(fmt::format("it has no {}", kBundledIndex));
  const StoredCampaign campaign = load_campaign(folder);
  std::ranges::copy(campaign.unreadable, std::back_inserter(verified.faults));
  const RoofsByHeat roofs = roofs_by_heat(campaign.records);
  std::vector<std::optional<std::string>> faults(campaign.records.size());
  for_each_in_parallel(faults.size(), [&](std::size_t at) {
    const RunRecord& record = campaign.records[at];
    try {
      faults[at] =
          is_relabelled(record) ? "its id is not that of its parameters" : fault_in(record, roofs);
    } catch (const std::exception& error) {
      faults[at] = std::string("its metrics cannot be derived: ") + error.what();
    }
  });
  for (std::size_t at = 0; at < faults.size(); ++at) {
    if (const auto& fault = faults[at])
      verified.faults.push_back(fmt::format("run {}: {}", campaign.records[at].spec.id, *fault));
  }
  verified.records = campaign.records.size();
  verified.unmeasured = campaign.missing.size();
  if (ResultsFolder(folder).all_runs().size() > verified.records + campaign.unreadable.size())
    verified.faults.emplace_back("it holds records that its index leaves out");
  return verified;
}

}  // namespace labbench
