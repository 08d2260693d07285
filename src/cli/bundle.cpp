#include "src/bundle/bundle.h"

#include <fmt/format.h>

#include "analysis/tables/cells.h"
#include "src/bundle/verification.h"
#include "src/cli/commands.h"
#include "src/system/say.h"

namespace labbench::cli {
namespace {

void note_unmeasured(std::size_t runs) {
  if (runs > 0)
    say(fmt::format("it is incomplete: there is no record of {} of its plan",
                    counted(runs, "run")));
}

}  // namespace

int bundle(const Arguments& arguments) {
  const Bundled bundled =
      make_bundle(arguments.folders.front(), arguments.output, arguments.keep_names);
  say(fmt::format(
      "{} bundled in {}{}", counted(bundled.records, "record"), arguments.output,
      arguments.keep_names ? "" : ", with hosts, users, addresses and home paths replaced"));
  note_unmeasured(bundled.unmeasured);
  return kDone;
}

int verify(const Arguments& arguments) {
  const Verified verified = verify_bundle(arguments.folders.front());
  for (const std::string& fault : verified.faults) say(fault);
  if (!verified.faults.empty()) return kFailed;
  say(fmt::format("the sums match, and the metrics of {} follow from their raw data",
                  counted(verified.records, "record")));
  note_unmeasured(verified.unmeasured);
  return kDone;
}

}  // namespace labbench::cli
