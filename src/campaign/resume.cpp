#include "src/campaign/resume.h"

#include <algorithm>
#include <set>

#include "analysis/environment_change.h"
#include "analysis/pairing.h"

namespace labbench {
namespace {

bool needs_record(const std::optional<RunRecord>& record, const Finding& finding,
                  const DeviceState& device, ResumeOptions options) {
  if (!is_final(record)) return true;
  if (record->status == Status::failed && options.retry_failed) return true;
  // What was measured is not given up for something that cannot be.
  if (finding.failure) return false;
  const auto same = [](const DeviceFile& before, const DeviceFile& now) {
    return before.sha256 == now.sha256 && before.code_path == now.code_path;
  };
  return !std::ranges::equal(record->files, finding.files, same) ||
         (options.refresh && has_moved(*record, device));
}

void add_companions(HeatWork& work, const Plan& plan, const PlannedHeat& heat,
                    const Records& records, const DeviceState& device, ResumeOptions options) {
  const std::set<std::size_t> measured(work.measured.begin(), work.measured.end());
  std::set<std::size_t> able = measured;
  for (const std::size_t run : heat) {
    if (records[run] && records[run]->status == Status::ok && !device.findings.at(run).failure) {
      able.insert(run);
    }
  }
  std::set<std::size_t> needed;
  for (const std::size_t run : able) {
    for (const std::size_t baseline : plan.runs[run].baselines) {
      if (!able.contains(baseline)) continue;
      if (measured.contains(run) || measured.contains(baseline) ||
          (!shared_heat(*records[run], *records[baseline]) &&
           (options.retry_failed || !failed_meeting(*records[run], *records[baseline])))) {
        needed.insert({run, baseline});
      }
    }
  }
  std::ranges::set_difference(needed, measured, std::back_inserter(work.companions));
}

}  // namespace

bool has_moved(const RunRecord& record, const DeviceState& device) {
  return record.environment && !differences(*record.environment, device.environment).empty();
}

bool is_final(const std::optional<RunRecord>& record) {
  return record && record->status != Status::unsupported && record->reason != Reason::transport;
}

std::vector<std::size_t> HeatWork::contestants() const {
  std::vector<std::size_t> all = measured;
  all.insert(all.end(), companions.begin(), companions.end());
  return all;
}

std::vector<HeatWork> remaining_work(const Plan& plan, const std::vector<const PlannedHeat*>& heats,
                                     const Records& records, const DeviceState& device,
                                     ResumeOptions options) {
  std::vector<HeatWork> works(heats.size());
  for (std::size_t at = 0; at < heats.size(); ++at) {
    HeatWork& work = works[at];
    for (const std::size_t run : *heats[at]) {
      const Finding& finding = device.findings.at(run);
      if (needs_record(records[run], finding, device, options))
        (finding.failure ? work.refused : work.measured).push_back(run);
    }
    add_companions(work, plan, *heats[at], records, device, options);
  }
  return works;
}

}  // namespace labbench
