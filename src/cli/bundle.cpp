#include "src/bundle/bundle.h"

#include <fmt/format.h>

#include "analysis/tables/cells.h"
#include "src/campaign/progress.h"
#include "src/cli/commands.h"

namespace labbench::cli {

int bundle(const Arguments& arguments) {
  const std::size_t count =
      make_bundle(arguments.folders.front(), arguments.output, arguments.keep_names);
  say(fmt::format(
      "{} bundled in {}{}", counted(count, "record"), arguments.output,
      arguments.keep_names ? "" : ", with hosts, users, addresses and home paths replaced"));
  return kDone;
}

int verify(const Arguments& arguments) {
  const Verified verified = verify_bundle(arguments.folders.front());
  for (const std::string& fault : verified.faults) say(fault);
  if (!verified.faults.empty()) return kFailed;
  say(fmt::format("the sums match, and the metrics of {} follow from their raw data",
                  counted(verified.records, "record")));
  return kDone;
}

}  // namespace labbench::cli
