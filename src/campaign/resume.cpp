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

const CandidateSpec* candidate_of(const RunSpec& spec) {
  const auto& kernel = spec.kernel_definition;
  return kernel && kernel->candidate ? &*kernel->candidate : nullptr;
}

// A gate compares such a pair, whichever kernel is the baseline.
bool are_builds_of_one_kernel(const RunSpec& one, const RunSpec& other) {
  const CandidateSpec* const first = candidate_of(one);
  const CandidateSpec* const second = candidate_of(other);
  const auto same = [&](auto member) {
    return std::ranges::equal(first->libraries, second->libraries, {}, member, member);
  };
  return first != nullptr && second != nullptr && first->symbol == second->symbol &&
         same(&CandidateLibrary::name) && !same(&CandidateLibrary::sha256);
}

std::vector<std::size_t> partners_of(std::size_t run, const Plan& plan, const PlannedHeat& heat) {
  std::vector<std::size_t> partners = plan.runs[run].baselines;
  if (candidate_of(plan.runs[run].spec) == nullptr) return partners;
  std::ranges::copy_if(heat, std::back_inserter(partners), [&](std::size_t other) {
    return are_builds_of_one_kernel(plan.runs[run].spec, plan.runs[other].spec);
  });
  return partners;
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
    for (const std::size_t partner : partners_of(run, plan, heat)) {
      if (!able.contains(partner)) continue;
      if (measured.contains(run) || measured.contains(partner) ||
          (!shared_heat(*records[run], *records[partner]) &&
           (options.retry_failed || !failed_meeting(*records[run], *records[partner])))) {
        needed.insert({run, partner});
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
