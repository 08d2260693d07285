#include "src/campaign/device_campaign.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analysis/environment_change.h"
#include "analysis/metrics.h"
#include "analysis/roofline.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/interrupt.h"
#include "src/campaign/measure_heat.h"
#include "src/transport/transport.h"

namespace labbench {

DeviceCampaign::DeviceCampaign(const CampaignState& campaign, const Device& device,
                               ResumeOptions options)
    : campaign_(campaign), device_(device) {
  const Plan& plan = campaign.plan;
  std::vector<const PlannedHeat*> heats;
  std::vector<std::size_t> runs;
  std::vector<const RunSpec*> specs;
  for (const PlannedHeat& heat : plan.heats) {
    if (plan.runs[heat.front()].spec.device != device.name) continue;
    heats.push_back(&heat);
    for (const std::size_t run : heat) specs.push_back(&plan.runs[runs.emplace_back(run)].spec);
  }
  if (runs.empty()) return;
  std::vector<Finding> findings = link().inspect(specs);
  for (std::size_t at = 0; at < runs.size(); ++at)
    state_.findings[runs[at]] = std::move(findings[at]);
  works_ = remaining_work(plan, heats, campaign.records, state_, options);
  for (const HeatWork& work : works_) {
    const auto contestants = work.contestants();
    if (!contestants.empty()) campaign.progress.expect_heat(estimate_heat(plan, contestants));
  }
  if (!options.refresh) name_environment_changes(heats);
}

AgentLink& DeviceCampaign::link() {
  if (!link_) {
    link_.emplace(connect_to(device_), device_.variables, [this] {
      throw_if_interrupted();
      campaign_.progress.tick();
    });
    state_.environment = link_->environment();
  }
  return *link_;
}

void DeviceCampaign::name_environment_changes(const std::vector<const PlannedHeat*>& heats) {
  std::set<std::string_view> changes;
  std::size_t count = 0;
  for (const PlannedHeat* heat : heats) {
    for (const std::size_t run : *heat) {
      const std::optional<RunRecord>& record = campaign_.records[run];
      if (!record || record->status != Status::ok) continue;
      const auto names = differences(record->environment.value(), state_.environment);
      changes.insert(names.begin(), names.end());
      if (!names.empty()) ++count;
    }
  }
  if (count == 0) return;
  campaign_.progress.note(fmt::format(
      "{}: {} changed since {} of the runs were measured; --refresh measures those again",
      device_.name, fmt::join(changes, " and "), count));
}

void DeviceCampaign::run() {
  for (const HeatWork& work : works_) {
    throw_if_interrupted();
    std::vector<StoredRecord> changed;
    for (const std::size_t run : work.refused) {
      changed.push_back(start_record(run, std::nullopt, state_.findings[run].failure));
    }
    if (!work.contestants().empty()) run_heat(work, changed);
    campaign_.store.land(changed);
    if (!work.contestants().empty()) campaign_.progress.finish_heat();
    for (const auto& [record, keep_previous] : changed) {
      if (record->status != Status::ok) campaign_.progress.note(trouble_text(*record));
    }
  }
}

void DeviceCampaign::run_heat(const HeatWork& work, std::vector<StoredRecord>& changed) {
  const Plan& plan = campaign_.plan;
  const std::vector<std::size_t> runs = work.contestants();
  std::vector<const RunSpec*> specs(runs.size());
  std::ranges::transform(runs, specs.begin(),
                         [&](std::size_t run) { return &plan.runs[run].spec; });
  campaign_.progress.begin_heat(short_title(specs), estimate_heat(plan, runs));
  try {
    std::vector<Measurement> measurements = measure_heat(link(), plan, runs, campaign_.progress);
    for (std::size_t place = 0; place < runs.size(); ++place) {
      const std::optional<Failure> failure = measurements[place].failure;
      // One wrong answer discredits the earlier ones too.
      const bool starts =
          place < work.measured.size() || (failure && failure->reason == Reason::wrong_result);
      changed.push_back(starts ? start_record(runs[place], std::move(measurements[place]), failure)
                               : extend_record(runs[place], std::move(measurements[place])));
    }
  } catch (const LinkLost& lost) {
    link_.reset();
    throw_if_interrupted();
    const Failure failure{Reason::transport,
                          fmt::format("lost the agent: {}; run again to retry", lost.what())};
    for (const std::size_t run : work.measured)
      changed.push_back(start_record(run, std::nullopt, failure));
  }
}

StoredRecord DeviceCampaign::start_record(std::size_t run, std::optional<Measurement> measurement,
                                          const std::optional<Failure>& failure) {
  const PlannedRun& planned = campaign_.plan.runs[run];
  RunRecord record{.spec = planned.spec,
                   .baselines = baseline_ids(campaign_.plan, planned),
                   .environment = state_.environment,
                   .files = state_.findings[run].files};
  if (failure) record.fail(*failure);
  if (measurement) {
    measurement->roof = roof_for(run);
    record.measurements.push_back(std::move(*measurement));
  }
  derive_metrics(record);
  std::optional<RunRecord>& stored = campaign_.records[run];
  const bool keep_previous = !stored || stored->status != Status::unsupported;
  return {&stored.emplace(std::move(record)), keep_previous};
}

StoredRecord DeviceCampaign::extend_record(std::size_t run, Measurement measurement) {
  RunRecord& record = campaign_.records[run].value();
  if (!differences(record.environment.value(), state_.environment).empty()) {
    measurement.environment = state_.environment;
  }
  record.measurements.push_back(std::move(measurement));
  derive_metrics(record);
  return {&record, false};
}

std::optional<Roof> DeviceCampaign::roof_for(std::size_t run) const {
  const auto position = campaign_.plan.runs[run].roof;
  if (!position) return std::nullopt;
  const std::optional<RunRecord>& roof = campaign_.records[*position];
  if (!roof || roof->status != Status::ok ||
      !differences(roof->environment.value(), state_.environment).empty()) {
    return std::nullopt;
  }
  return roof_of(*roof);
}

}  // namespace labbench
