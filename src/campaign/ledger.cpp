#include "src/campaign/ledger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <system_error>

#include "analysis/environment_change.h"
#include "analysis/metrics.h"
#include "analysis/roofline.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/interrupt.h"
#include "src/monitor/board.h"
#include "src/system/parallel.h"
#include "src/system/say.h"

namespace labbench {
namespace {

std::optional<RunRecord> read_unless_damaged(const Store& store, const RunSpec& spec) {
  try {
    return store.folder().read(spec.device, spec.id);
  } catch (const RecordTooNew&) {
    throw;
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error& error) {
    say(fmt::format("{}; it is moved aside and measured again", error.what()));
    return std::nullopt;
  }
}

bool is_ok(const std::optional<RunRecord>& record) {
  return record && record->status == Status::ok;
}

}  // namespace

Ledger::Ledger(const Plan& plan, Progress& progress, Board* board)
    : plan_(plan),
      progress_(progress),
      board_(board),
      store_(ResultsFolder(plan.output)),
      records_(plan.runs.size()) {
  for_each_in_parallel(plan.heats.size(), [&](std::size_t heat) {
    throw_if_interrupted();
    for (const std::size_t run : plan.heats[heat])
      records_[run] = read_unless_damaged(store_, plan.runs[run].spec);
  });
  for (const PlannedHeat& heat : plan.heats) {
    for (const std::size_t run : heat) post(run);
  }
  store_.keep_builds(plan.shelf);
  store_.write_plan(plan);
}

void Ledger::post(std::size_t run) const {
  if (board_ != nullptr) board_->post_record(run, records_[run]);
}

std::vector<HeatWork> Ledger::remaining_work(const std::vector<const PlannedHeat*>& heats,
                                             const DeviceState& device, ResumeOptions options) {
  const std::lock_guard lock(mutex_);
  std::set<std::string_view> changes;
  std::size_t changed = 0;
  for (const PlannedHeat* heat : heats) {
    for (const std::size_t run : *heat) {
      const PlannedRun& planned = plan_.runs[run];
      // A roof's record only ever grows, by a measurement for each environment.
      const bool is_stale_roof = options.refresh && planned.spec.workload == kRoofWorkload &&
                                 is_ok(records_[run]) && has_moved(*records_[run], device);
      if (is_stale_roof || (options.fresh && planned.selected)) {
        store_.move_aside(planned.spec);
        records_[run].reset();
        post(run);
      }
      if (!is_ok(records_[run]) || planned.spec.workload == kRoofWorkload) continue;
      const auto names = differences(records_[run]->environment.value(), device.environment);
      changes.insert(names.begin(), names.end());
      if (!names.empty()) ++changed;
    }
  }
  if (changed > 0 && !options.refresh) {
    progress_.note(fmt::format(
        "{}: {} changed since {} of the runs were measured; --refresh measures those again",
        plan_.runs[heats.front()->front()].spec.device, fmt::join(changes, " and "), changed));
  }
  return labbench::remaining_work(plan_, heats, records_, device, options);
}

const Measurement* Ledger::roof_measured_in(std::optional<std::size_t> roof_run,
                                            const Environment& environment) const {
  if (!roof_run || !is_ok(records_[*roof_run])) return nullptr;
  const RunRecord& record = *records_[*roof_run];
  const auto found = std::ranges::find_if(record.measurements, [&](const Measurement& it) {
    return !it.failure && differences(environment_of(record, it), environment).empty();
  });
  return found == record.measurements.end() ? nullptr : &*found;
}

std::optional<Roof> Ledger::roof_for(std::optional<std::size_t> roof_run,
                                     const Environment& environment) const {
  const Measurement* const measurement = roof_measured_in(roof_run, environment);
  if (measurement == nullptr) return std::nullopt;
  return roof_of(plan_.runs[roof_run.value()].spec.id, *measurement);
}

bool Ledger::has_roof(std::size_t roof_run, const Environment& environment) {
  const std::lock_guard lock(mutex_);
  return roof_measured_in(roof_run, environment) != nullptr;
}

void Ledger::enter(std::vector<Outcome> outcomes, const DeviceState* device) {
  const std::lock_guard lock(mutex_);
  std::vector<StoredRecord> changed;
  std::vector<std::string> troubles;
  std::vector<std::size_t> started;
  std::vector<std::size_t> measured;
  for (Outcome& outcome : outcomes) {
    const std::optional<RunRecord>& stored = records_[outcome.run];
    const std::optional<Failure> failure = outcome.failure;
    if (failure && failure->reason == Reason::transport && is_final(stored)) continue;
    if (failure && device != nullptr && failure->reason != Reason::transport)
      troubles.push_back(trouble_text(plan_.runs[outcome.run].spec, *failure));
    if (failure && (failure->reason == Reason::wrong_result || failure->reason == Reason::crashed))
      store_.note_failed_builds(plan_.shelf, plan_.runs[outcome.run].spec);
    // One wrong answer discredits the earlier ones too.
    const bool extends =
        outcome.joins && is_ok(stored) && !(failure && failure->reason == Reason::wrong_result);
    // An extended record keeps its metrics, and those tell of an earlier heat.
    if (!extends) started.push_back(outcome.run);
    if (!extends && outcome.measurement) measured.push_back(outcome.run);
    changed.push_back(extends ? extend_record(std::move(outcome), *device)
                              : start_record(std::move(outcome), device));
  }
  store_.land(changed);
  for (const std::size_t run : started) post(run);
  if (board_ != nullptr) board_->post_readings(measured, records_);
  for (const std::string& trouble : troubles) progress_.note(trouble);
}

void Ledger::enter_unreached(std::span<const std::size_t> runs, const Failure& failure,
                             const DeviceState* device) {
  std::vector<Outcome> outcomes;
  for (const std::size_t run : runs) outcomes.push_back({run, std::nullopt, failure});
  enter(std::move(outcomes), device);
}

StoredRecord Ledger::start_record(Outcome outcome, const DeviceState* device) {
  const PlannedRun& planned = plan_.runs[outcome.run];
  RunRecord record{.spec = planned.spec, .baselines = baseline_ids(plan_, planned)};
  if (device != nullptr) {
    record.environment = device->environment;
    record.files = device->findings.at(outcome.run).files;
  }
  if (outcome.failure) record.fail(*outcome.failure);
  if (outcome.measurement) {
    outcome.measurement->roof = roof_for(planned.roof, record.environment.value());
    record.measurements.push_back(std::move(*outcome.measurement));
  }
  derive_metrics(record);
  std::optional<RunRecord>& stored = records_[outcome.run];
  // With no record in memory, there may still be a damaged one.
  const bool keep_previous = !stored || is_final(stored);
  return {&stored.emplace(std::move(record)), keep_previous};
}

StoredRecord Ledger::extend_record(Outcome outcome, const DeviceState& device) {
  RunRecord& record = records_[outcome.run].value();
  Measurement& measurement =
      record.measurements.emplace_back(std::move(outcome.measurement.value()));
  if (has_moved(record, device)) measurement.environment = device.environment;
  derive_metrics(record);
  return {&record, false};
}

Records Ledger::close() {
  const std::lock_guard lock(mutex_);
  for (std::size_t run = 0; run < records_.size(); ++run) {
    if (!is_ok(records_[run])) continue;
    RunRecord& record = *records_[run];
    const PlannedRun& planned = plan_.runs[run];
    std::optional<Roof>& roof = record.measurements.front().roof;
    const bool had_roof = roof.has_value();
    if (!had_roof) roof = roof_for(planned.roof, record.environment.value());
    const bool new_rules = planned.spec.command && record.spec.command &&
                           planned.spec.command->metrics != record.spec.command->metrics;
    if (had_roof == roof.has_value() && !new_rules) continue;
    record.spec.command = planned.spec.command;
    derive_metrics(record);
    store_.land(std::array{StoredRecord{&record, new_rules}});
  }
  return std::move(records_);
}

}  // namespace labbench
