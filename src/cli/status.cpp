#include <fmt/format.h>

#include <map>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/results_folder.h"
#include "src/campaign/stored_campaign.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/system/say.h"

namespace labbench::cli {

int status(const Arguments& arguments) {
  constexpr std::size_t kMostTroubles = 20;
  const std::string& folder = arguments.folders.front();
  const StoredCampaign campaign = load_campaign(folder);
  Table table{.of_records = false, .caption = "Status of " + folder + ", roofs included"};
  if (ResultsFolder(folder).has_writer()) table.notes.emplace_back("a labbench is running it now");

  std::map<std::string, std::map<std::string_view, std::size_t>> counts;
  for (const auto& [device, count] : campaign.unmeasured()) counts[device]["pending"] = count;
  std::size_t troubles = 0;
  for (const RunRecord& record : campaign.records) {
    ++counts[record.spec.device][name_of(record.status)];
    if (record.status != Status::ok && ++troubles <= kMostTroubles) {
      table.notes.push_back(trouble_text(record.spec, record.failure()));
    }
  }
  if (troubles > kMostTroubles) {
    table.notes.push_back(
        fmt::format("and {} more; `labbench export` has them all", troubles - kMostTroubles));
  }
  const std::vector<std::string> states{"ok", "failed", "unsupported", "pending"};
  table.columns.push_back(text_column("device", "device"));
  for (const std::string& state : states) {
    table.columns.push_back(text_column(state, state));
    table.columns.back().numeric = true;
  }
  for (auto& [device, by_state] : counts) {
    Fields& row = table.rows.emplace_back().fields;
    row.set("device", device);
    for (const std::string& state : states)
      row.set(state, static_cast<std::int64_t>(by_state[state]));
  }
  print(table, arguments.format);
  for (const std::string& message : campaign.unreadable) say(message);
  return campaign.unreadable.empty() ? kDone : kFailed;
}

}  // namespace labbench::cli
