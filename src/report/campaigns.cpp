#include "src/report/campaigns.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/sources.h"
#include "src/sweep/selection.h"
#include "src/sweep/values.h"
#include "src/system/say.h"

namespace labbench {
namespace {

std::vector<bool> meeting(std::span<const Entry> entries, std::span<const std::string> conditions) {
  return select(conditions, entries.size(),
                [&](std::size_t at) { return row_of(*entries[at].record, {}).fields; });
}

}  // namespace

Campaigns::Campaigns(std::span<const std::string> names, const std::filesystem::path& base) {
  for (const std::string& name : names) {
    StoredCampaign& campaign = campaigns_.emplace_back(load_campaign(base / name));
    for (const std::string& message : campaign.unreadable) say(message);
    is_readable_ = is_readable_ && campaign.unreadable.empty();
    for (const std::string& message : changed_inputs(base / name)) say(message);
    for (const auto& [device, count] : campaign.unmeasured())
      say(fmt::format("{}: {} on {} still to be measured", name, counted(count, "run"), device));
    if (names.size() > 1) {
      for (RunRecord& record : campaign.records) record.spec.labels.set("campaign", name);
    }
    std::ranges::move(campaign.entries(), std::back_inserter(entries_));
    for (RunRecord& record : campaign.missing) {
      if (names.size() > 1) record.spec.labels.set("campaign", name);
      missing_.push_back({.record = &record, .is_missing = true});
    }
  }
}

std::vector<Entry> Campaigns::with_missing_where(std::span<const std::string> conditions) const {
  std::vector<Entry> all = entries_;
  all.insert(all.end(), missing_.begin(), missing_.end());
  const std::vector<bool> selected = meeting(all, conditions);
  std::vector<Entry> shown;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (selected[at]) shown.push_back(all[at]);
  }
  return shown;
}

std::vector<Entry> Campaigns::where(std::span<const std::string> conditions,
                                    std::string_view table) const {
  const std::vector<bool> selected = meeting(entries_, conditions);
  std::vector<std::string> wider(conditions.begin(), conditions.end());
  std::erase_if(wider,
                [](const std::string& text) { return squeezed(text).starts_with("threads="); });
  const std::vector<bool> needed = table == "scaling" ? meeting(entries_, wider) : selected;
  std::vector<Entry> shown;
  for (std::size_t at = 0; at < entries_.size(); ++at) {
    if (needed[at]) shown.emplace_back(entries_[at]).is_context = !selected[at];
  }
  return shown;
}

}  // namespace labbench
