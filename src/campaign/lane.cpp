#include "src/campaign/lane.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "agent/protocol/units.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/backoff.h"
#include "src/campaign/interrupt.h"
#include "src/campaign/measure_heat.h"

namespace labbench {
namespace {

// A heat that takes the link down this often may be the cause, and must not hold up the rest.
constexpr int kMostLosses = 3;

// Ends the wait for a connection that is no longer needed.
struct AllDone : std::exception {};

}  // namespace

Lane::Lane(CampaignState& campaign, DeviceWork& work)
    : campaign_(campaign),
      work_(work),
      number_(campaign.scheduler.add_lane(work.number, work.device.group)) {}

void Lane::note(const std::string& text) {
  campaign_.progress.note(work_.device.name + ": " + text);
}

void Lane::post(Board::LinkEvent event) const {
  if (campaign_.board != nullptr) campaign_.board->post_link(work_.number, event);
}

void Lane::tick() {
  throw_if_interrupted();
  campaign_.progress.tick();
  if (connecting_ && work_.offered && !campaign_.scheduler.has_work(work_.number)) throw AllDone();
}

void Lane::run() {
  // Each lane removes its own pod, so that many go at once, also after Ctrl-C.
  const std::shared_ptr<void> clean_up(nullptr, [this](void*) {
    link_.reset();
    transport_.reset();
  });
  transport_ = make_transport(
      work_.device, {[this] { tick(); }, [this](const std::string& text) { note(text); }});
  while (link_ || reconnect()) {
    std::optional<Task> task;
    try {
      task = campaign_.scheduler.next(number_, [this] { link_->keep_alive(); });
      if (!task) break;
      do_task(*task);
      campaign_.scheduler.finished(number_);
    } catch (const LinkLost& lost) {
      lose_link(lost, task);
    }
  }
  campaign_.scheduler.disconnected(number_);
  if (--work_.lanes_left == 0) give_up();
  if (link_) post(Board::LinkEvent::closed);
}

bool Lane::reconnect() {
  connecting_ = true;
  try {
    connecting_ = !keep_connecting();
  } catch (const AllDone&) {
    link_.reset();
  }
  return !connecting_;
}

bool Lane::keep_connecting() {
  const Backoff backoff{has_connected_, work_.device.reconnect_for_s};
  const auto start = Clock::now();
  for (int failures = 1;; ++failures) {
    try {
      tick();
      connect();
      post(Board::LinkEvent::opened);
      if (std::exchange(has_connected_, true)) note("connected again");
      return true;
    } catch (const LinkLost& lost) {
      link_.reset();
      campaign_.scheduler.disconnected(number_);
      last_trouble_ = lost.what();
      const auto wait_s = backoff.wait_s(failures, dynamic_cast<const Refused*>(&lost) != nullptr,
                                         seconds_since(start));
      if (!wait_s) {
        if (has_connected_)
          last_trouble_ = fmt::format("still away after {}: {}",
                                      duration_text(seconds_since(start)), lost.what());
        note(last_trouble_);
        return false;
      }
      if (failures == Backoff::kFailuresToOpen) {
        note(fmt::format("{}; probing it for up to {}", lost.what(),
                         duration_text(backoff.reconnect_for_s)));
      }
      for (const auto until = after_seconds(*wait_s); Clock::now() < until; tick()) {
        std::this_thread::sleep_until(std::min(until, after_seconds(kTickS)));
      }
    }
  }
}

void Lane::connect() {
  link_.emplace(transport_->connect(work_.inputs), work_.device, [this] { tick(); });
  state_ = work_.inspect(*link_);
  roofs_tried_.clear();
  offer_work();
  campaign_.scheduler.connected(number_, link_->machine_id());
}

void Lane::offer_work() {
  const std::lock_guard lock(work_.planning);
  if (work_.works) return;
  work_.works = campaign_.ledger.remaining_work(work_.heats, state_, campaign_.options);
  std::vector<Task> tasks;
  std::vector<Outcome> refusals;
  for (std::size_t at = 0; at < work_.heats.size(); ++at) {
    const HeatWork& heat = (*work_.works)[at];
    for (const std::size_t run : heat.refused)
      refusals.push_back({run, std::nullopt, state_.findings[run].failure});
    if (heat.contestants().empty()) continue;
    // An id is a hash of the device, the repeat and the seed, among other things, and so a fair
    // lot.
    const PlannedRun& first = work_.plan.runs[work_.heats[at]->front()];
    tasks.push_back({first.spec.workload == kRoofWorkload ? 0 : first.spec.repeat, first.problem,
                     first.spec.id, at});
    campaign_.progress.expect_heat(estimate_heat(work_.plan, heat.contestants()));
  }
  campaign_.ledger.enter(std::move(refusals), &state_);
  campaign_.scheduler.offer(work_.number, tasks);
  work_.offered = true;
}

void Lane::do_task(const Task& task) {
  tick();
  const HeatWork& heat = work_.works.value()[task.work];
  const std::vector<std::size_t> runs = heat.contestants();
  HeatProgress progress(campaign_.progress, short_title(specs_of(work_.plan, runs)),
                        estimate_heat(work_.plan, runs));
  if (work_.plan.runs[runs.front()].spec.workload == kRoofWorkload) {
    ensure_roof(runs.front(), progress);
  } else {
    for (const std::size_t run : heat.measured) {
      if (const auto roof = work_.plan.runs[run].roof) ensure_roof(*roof, progress);
    }
    measure(runs, heat.measured.size(), progress);
  }
  progress.finish();
}

// A run never stands against the roof of another node or environment.
void Lane::ensure_roof(std::size_t roof_run, HeatProgress& progress) {
  if (campaign_.ledger.has_roof(roof_run, state_.environment) ||
      !roofs_tried_.insert(roof_run).second)
    return;
  measure({roof_run}, 0, progress);
}

void Lane::measure(const std::vector<std::size_t>& runs, std::size_t new_runs,
                   HeatProgress& progress) {
  std::vector<Measurement> measurements = measure_heat(*link_, work_.plan, runs, progress);
  std::vector<Outcome> outcomes;
  bool any_crashed = false;
  for (std::size_t place = 0; place < runs.size(); ++place) {
    const std::optional<Failure> failure = measurements[place].failure;
    any_crashed = any_crashed || (failure && failure->reason == Reason::crashed);
    outcomes.push_back({runs[place], std::move(measurements[place]), failure, place >= new_runs});
  }
  campaign_.ledger.enter(std::move(outcomes), &state_);
  const std::string complaints = any_crashed ? link_->take_complaints() : "";
  if (!complaints.empty()) note("its workers said: " + complaints);
}

void Lane::lose_link(const LinkLost& lost, const std::optional<Task>& task) {
  post(Board::LinkEvent::lost);
  const std::string complaints = link_->take_complaints();
  const Failure plain{Reason::transport, fmt::format("lost the agent: {}{}{}", lost.what(),
                                                     complaints.empty() ? "" : ": ", complaints)};
  const bool is_last_try = task && task->losses + 1 >= kMostLosses;
  link_.reset();
  const Failure failure = transport_->explain_loss().value_or(plain);
  last_trouble_ = failure.detail;
  if (task && (is_last_try || failure.reason != Reason::transport)) {
    note(failure.detail);
    // A record without the device's files would look stale, and be tried again unasked.
    campaign_.ledger.enter_unreached(work_.works.value()[task->work].measured, failure, &state_);
    campaign_.left_work_undone = true;
    campaign_.progress.drop_heat(
        estimate_heat(work_.plan, work_.works.value()[task->work].contestants()));
    campaign_.scheduler.finished(number_);
  } else {
    note(failure.detail + (task ? "; its heat will be measured again" : ""));
  }
  campaign_.scheduler.disconnected(number_);
}

// The device's last lane accounts for whatever is left.
void Lane::give_up() {
  const Failure failure{Reason::transport, last_trouble_};
  if (!work_.works) {
    const ResumeOptions& options = campaign_.options;
    if (options.fresh || options.refresh) campaign_.left_work_undone = true;
    post(Board::LinkEvent::given_up);
    return campaign_.ledger.enter_unreached(work_.runs, failure);
  }
  std::vector<std::size_t> runs;
  for (const Task& task : campaign_.scheduler.take_rest(work_.number)) {
    const HeatWork& heat = (*work_.works)[task.work];
    runs.insert(runs.end(), heat.measured.begin(), heat.measured.end());
    campaign_.progress.drop_heat(estimate_heat(work_.plan, heat.contestants()));
    campaign_.left_work_undone = true;
    post(Board::LinkEvent::given_up);
  }
  post(Board::LinkEvent::finished);
  campaign_.ledger.enter_unreached(runs, failure);
}

}  // namespace labbench
