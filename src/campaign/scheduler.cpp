#include "src/campaign/scheduler.h"

#include <algorithm>
#include <utility>

namespace labbench {

std::size_t Scheduler::add_lane(std::size_t device, const std::optional<std::string>& group) {
  waiting_.resize(std::max(waiting_.size(), device + 1));
  lanes_.push_back({device, group});
  return lanes_.size() - 1;
}

void Scheduler::offer(std::size_t device, const std::vector<Task>& tasks) {
  const std::lock_guard lock(mutex_);
  waiting_[device].insert(tasks.begin(), tasks.end());
}

void Scheduler::connected(std::size_t lane, const std::string& machine_id) {
  const std::lock_guard lock(mutex_);
  lanes_[lane].state = State::connected;
  lanes_[lane].machine_id = machine_id;
  changed_.notify_all();
}

void Scheduler::disconnected(std::size_t lane) {
  const std::lock_guard lock(mutex_);
  lanes_[lane].state = State::away;
  if (auto task = std::exchange(lanes_[lane].task, std::nullopt)) {
    ++task->losses;
    waiting_[lanes_[lane].device].insert(*task);
  }
  changed_.notify_all();
}

void Scheduler::finished(std::size_t lane) {
  const std::lock_guard lock(mutex_);
  lanes_[lane].task.reset();
  changed_.notify_all();
}

// Only ever for a smaller task, one that is running, or a replica that has had fewer, so someone
// can always go on.
bool Scheduler::must_wait_for(const Lane& lane, const Lane& other) const {
  const bool in_one_group = lane.group && lane.group == other.group && lane.device != other.device;
  if (other.state == State::starting) {
    return seconds_since(began_) < (in_one_group ? grace_.within_group_s : grace_.for_anyone_s);
  }
  const bool on_one_machine = !lane.machine_id.empty() && lane.machine_id == other.machine_id;
  if (other.state == State::away || !(in_one_group || on_one_machine)) return false;
  if (other.device == lane.device && other.tasks_taken < lane.tasks_taken) return true;
  const std::set<Task>& theirs = waiting_[other.device];
  return other.task || (!theirs.empty() && *theirs.begin() < *waiting_[lane.device].begin());
}

bool Scheduler::is_done(std::size_t device) const {
  return waiting_[device].empty() && std::ranges::none_of(lanes_, [&](const Lane& lane) {
           return lane.device == device && lane.task;
         });
}

std::optional<Task> Scheduler::next(std::size_t lane, const Tick& tick) {
  std::unique_lock lock(mutex_);
  Lane& own = lanes_[lane];
  std::set<Task>& tasks = waiting_[own.device];
  const auto can_go_on = [&] {
    if (tasks.empty()) return is_done(own.device);
    return std::ranges::none_of(lanes_,
                                [&](const Lane& other) { return must_wait_for(own, other); });
  };
  while (!changed_.wait_until(lock, after_seconds(kTickS), can_go_on)) {
    lock.unlock();
    tick();
    lock.lock();
  }
  if (!tasks.empty()) own.task = std::move(tasks.extract(tasks.begin()).value());
  ++own.tasks_taken;
  return own.task;
}

bool Scheduler::has_work(std::size_t device) {
  const std::lock_guard lock(mutex_);
  return !is_done(device);
}

std::vector<Task> Scheduler::take_rest(std::size_t device) {
  const std::lock_guard lock(mutex_);
  const std::set<Task> rest = std::exchange(waiting_[device], {});
  return {rest.begin(), rest.end()};
}

}  // namespace labbench
