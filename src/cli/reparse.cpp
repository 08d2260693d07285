#include <fmt/format.h>

#include "src/campaign/stored_campaign.h"
#include "src/cli/commands.h"
#include "src/system/say.h"

namespace labbench::cli {

int reparse(const Arguments& arguments) {
  const Reparsed result = reparse_campaign(arguments.folders.front());
  for (const std::string& message : result.unreadable) say(message);
  say(fmt::format("{} of {} records changed", result.changed, result.records));
  return result.unreadable.empty() ? kDone : kFailed;
}

}  // namespace labbench::cli
