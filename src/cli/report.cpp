// The commands that turn stored records into rows.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <list>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/progress.h"
#include "src/campaign/stored_campaign.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/sweep/selection.h"

namespace labbench::cli {
namespace {

int print_records(const Arguments& arguments,
                  const std::function<void(std::span<const Entry>)>& show) {
  std::list<StoredCampaign> campaigns;
  std::vector<Entry> entries;
  int status = kDone;
  for (const std::string& folder : arguments.folders) {
    StoredCampaign& campaign = campaigns.emplace_back(load_campaign(folder));
    for (const std::string& message : campaign.unreadable) say(message);
    if (!campaign.unreadable.empty()) status = kFailed;
    for (const auto& [device, count] : campaign.unmeasured()) {
      say(fmt::format("{}: {} on {} still to be measured", folder, counted(count, "run"), device));
    }
    if (arguments.folders.size() > 1) {
      for (RunRecord& record : campaign.records) record.spec.labels.set("campaign", folder);
    }
    std::ranges::move(campaign.entries(), std::back_inserter(entries));
  }
  const std::vector<bool> selected = select(arguments.where, entries.size(), [&](std::size_t at) {
    return row_of(*entries[at].record, {}).fields;
  });
  std::vector<Entry> shown;
  for (std::size_t at = 0; at < entries.size(); ++at) {
    if (selected[at]) shown.push_back(entries[at]);
  }
  show(shown);
  return status;
}

}  // namespace

int report(const Arguments& arguments) {
  return print_records(arguments,
                       [&](std::span<const Entry> entries) { print_table(arguments, entries); });
}

int export_rows(const Arguments& arguments) {
  return print_records(arguments, [&](std::span<const Entry> entries) {
    print(export_table(entries), arguments.format);
  });
}

}  // namespace labbench::cli
