#include "src/campaign/resume.h"

#include <algorithm>
#include <set>

#include "analysis/environment_change.h"
#include "analysis/pairing.h"

namespace labbench {
namespace {

bool has_moved(const RunRecord& record, const DeviceState& device) {
  return record.environment && !differences(*record.environment, device.environment).empty();
}

bool needs_record(const std::optional<RunRecord>& record, const Finding& finding,
                  const DeviceState& device, ResumeOptions options) {
  if (!record || record->status == Status::unsupported || record->reason == Reason::transport) {
    return true;
  }
  if (record->status == Status::failed && options.retry_failed) return true;
  // What was measured is not given up for something that cannot be.
  if (finding.failure) return false;
  return !std::ranges::equal(record->files, finding.files, {}, &DeviceFile::sha256,
                             &DeviceFile::sha256) ||
         (options.refresh && has_moved(*record, device));
}

void add_companions(HeatWork& work, const Plan& plan, const PlannedHeat& heat,
                    const Records& records, const DeviceState& device) {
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
      if (able.contains(baseline) && (measured.contains(run) || measured.contains(baseline) ||
                                      !shared_heat(*records[run], *records[baseline]))) {
        needed.insert({run, baseline});
      }
    }
  }
  std::ranges::set_difference(needed, measured, std::back_inserter(work.companions));
}

}  // namespace

std::vector<std::size_t> HeatWork::contestants() const {
  std::vector<std::size_t> all = measured;
  all.insert(all.end(), companions.begin(), companions.end());
  return all;
}

std::vector<HeatWork> remaining_work(const Plan& plan, const std::vector<const PlannedHeat*>& heats,
                                     const Records& records, const DeviceState& device,
                                     ResumeOptions options) {
  std::vector<HeatWork> works(heats.size());
  std::set<std::size_t> roofs_in_use;
  // Backwards, so that it is known by then which roofs are wanted.
  for (std::size_t at = heats.size(); at-- > 0;) {
    HeatWork& work = works[at];
    for (const std::size_t run : *heats[at]) {
      const Finding& finding = device.findings.at(run);
      // A new run never stands against the roof of another environment, or against a failed one.
      const bool is_needed_roof = roofs_in_use.contains(run);
      if (!needs_record(records[run], finding, device,
                        is_needed_roof ? ResumeOptions{true, true} : options)) {
        continue;
      }
      (finding.failure ? work.refused : work.measured).push_back(run);
      if (const auto roof = plan.runs[run].roof; roof && !finding.failure)
        roofs_in_use.insert(*roof);
    }
    add_companions(work, plan, *heats[at], records, device);
  }
  return works;
}

}  // namespace labbench
