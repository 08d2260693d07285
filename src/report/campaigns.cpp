#include "src/report/campaigns.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/progress.h"
#include "src/sweep/selection.h"
#include "src/sweep/values.h"

namespace labbench {

Campaigns::Campaigns(std::span<const std::string> names, const std::filesystem::path& base) {
  for (const std::string& name : names) {
    StoredCampaign& campaign = campaigns_.emplace_back(load_campaign(base / name));
    for (const std::string& message : campaign.unreadable) say(message);
    is_readable_ = is_readable_ && campaign.unreadable.empty();
    for (const auto& [device, count] : campaign.unmeasured())
      say(fmt::format("{}: {} on {} still to be measured", name, counted(count, "run"), device));
    if (names.size() > 1) {
      for (RunRecord& record : campaign.records) record.spec.labels.set("campaign", name);
    }
    std::ranges::move(campaign.entries(), std::back_inserter(entries_));
  }
}

std::vector<Entry> Campaigns::where(std::span<const std::string> conditions,
                                    std::string_view table) const {
  const auto meeting = [&](std::span<const std::string> some) {
    return select(some, entries_.size(),
                  [&](std::size_t at) { return row_of(*entries_[at].record, {}).fields; });
  };
  const std::vector<bool> selected = meeting(conditions);
  std::vector<std::string> wider(conditions.begin(), conditions.end());
  std::erase_if(wider,
                [](const std::string& text) { return squeezed(text).starts_with("threads="); });
  const std::vector<bool> needed = table == "scaling" ? meeting(wider) : selected;
  std::vector<Entry> shown;
  for (std::size_t at = 0; at < entries_.size(); ++at) {
    if (needed[at]) shown.emplace_back(entries_[at]).is_context = !selected[at];
  }
  return shown;
}

}  // namespace labbench
