#include "analysis/audit/audit.h"

#include <algorithm>

#include "src/audit/claim_file.h"
#include "src/campaign/campaign.h"
#include "src/campaign/interrupt.h"
#include "src/campaign/stored_campaign.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/system/say.h"

namespace labbench::cli {

int audit(const Arguments& arguments) {
  namespace fs = std::filesystem;
  const Claim claim = read_claim_file(arguments.file);
  if (!arguments.measure) {
    print(audit_table(claim, std::nullopt), arguments.format);
    return kDone;
  }
  const fs::path output = arguments.output.empty()
                              ? "results/audit-" + fs::path(arguments.file).stem().string()
                              : arguments.output;
  catch_signals();
  run_campaign(plan_for(claim, output), {.refresh = true});
  const StoredCampaign campaign = load_campaign(output);
  const auto measured = most_favourable(campaign.entries());
  print(audit_table(claim, measured), arguments.format);
  say((measured ? "the records are in " : "nothing could be measured; see labbench status ") +
      output.string());
  const bool any_failed =
      std::ranges::count(campaign.records, Status::failed, &RunRecord::status) > 0;
  return measured && !any_failed ? kDone : kFailed;
}

}  // namespace labbench::cli
