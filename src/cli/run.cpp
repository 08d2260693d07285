#include <fmt/format.h>

#include <array>
#include <map>
#include <system_error>

#include "analysis/pairing.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/campaign.h"
#include "src/campaign/interrupt.h"
#include "src/campaign/stored_campaign.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/monitor/exporter.h"
#include "src/sweep/input_error.h"
#include "src/sweep/selection.h"
#include "src/sweep/sweep_file.h"
#include "src/system/memory.h"
#include "src/system/say.h"

namespace labbench::cli {
namespace {

CampaignResult run_resumably(const Plan& plan, const Arguments& arguments) {
  std::optional<Exporter> exporter;
  if (!arguments.metrics_port.empty()) {
    exporter.emplace(plan, arguments.metrics_address, arguments.metrics_port);
    say("metrics are at " + exporter->url());
  } else if (arguments.metrics_address != Arguments().metrics_address) {
    throw InputError("--metrics-address does nothing alone; add --metrics-port");
  }
  const std::string_view advice = arguments.fresh ? "run again, without --fresh," : "run again";
  try {
    return run_campaign(plan, {arguments.retry_failed, arguments.refresh, arguments.fresh},
                        exporter ? &exporter->board() : nullptr);
  } catch (const Interrupted&) {
    say(fmt::format("interrupted; every finished heat is stored, so {} to go on", advice));
    throw;
  } catch (const std::system_error& error) {
    throw std::runtime_error(fmt::format(
        "{}; every finished heat is stored, so mend that and {} to go on", error.what(), advice));
  }
}

}  // namespace

int run(const Arguments& arguments) {
  catch_signals();
  Plan plan = read_sweep_file(arguments.file, arguments.output);
  keep_selected(plan, arguments.where);
  CampaignResult result = run_resumably(plan, arguments);
  cap_memory();

  StoredCampaign campaign;
  std::map<Status, std::size_t> counts;
  bool any_failed = result.left_work_undone;
  bool only_transport = true;
  for (std::size_t run = 0; run < plan.runs.size(); ++run) {
    if (!result.records[run]) continue;
    RunRecord& record = campaign.records.emplace_back(std::move(*result.records[run]));
    record.baselines = baseline_ids(plan, plan.runs[run]);
    record.spec.labels = plan.runs[run].spec.labels;
    any_failed = any_failed || record.status == Status::failed;
    only_transport =
        only_transport && record.reason.value_or(Reason::transport) == Reason::transport;
    if (record.spec.workload != kRoofWorkload || record.status == Status::failed)
      ++counts[record.status];
  }
  const std::vector<Entry> entries = campaign.entries();
  for (const Entry& entry : entries) {
    for (const RunRecord* baseline : entry.baselines) {
      if (!failed_meeting(*entry.record, *baseline)) continue;
      say(short_title(std::array{&entry.record->spec}) +
          " has no speed-up, as a run failed when the pair took turns; --retry-failed tries again");
      any_failed = true;
    }
  }
  print_table(arguments, entries);
  say(fmt::format("{} ok, {} failed, {} unsupported; the records are in {}{}", counts[Status::ok],
                  counts[Status::failed], counts[Status::unsupported],
                  std::filesystem::proximate(plan.output).string(),
                  counts[Status::failed] == 0 ? ""
                  : only_transport            ? "; the next run tries the failed again"
                                              : "; --retry-failed tries the failed again"));
  return any_failed || counts[Status::ok] == 0 ? kFailed : kDone;
}

}  // namespace labbench::cli
