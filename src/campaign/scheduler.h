#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/protocol/byte_stream.h"

namespace labbench {

// A heat to measure. Tasks are ordered across devices: by repeat, by problem, and then by lot.
struct Task {
  std::int64_t repeat = 0;
  std::size_t problem = 0;
  std::string lot;
  std::size_t work = 0;  // its place in its device's list
  int losses = 0;        // of the link, while it was being measured

  auto operator<=>(const Task&) const = default;
};

// Says which lane may measure what, and when. A lane is one connection: a device has one for each
// replica. Lanes run at the same time, unless they are rivals: on one machine, or of different
// devices in one group. Rivals go one at a time, in the order of their tasks. A lane that is not
// connected holds up nobody, except for a short grace at the start.
class Scheduler {
 public:
  struct Grace {
    double for_anyone_s = 2;  // it may turn out to be the same machine
    double within_group_s = 15;
  };

  explicit Scheduler(Grace grace) : grace_(grace) {}

  // Before any lane runs. Devices and lanes are numbered from 0, in the order they are added.
  std::size_t add_lane(std::size_t device, const std::optional<std::string>& group);

  void offer(std::size_t device, const std::vector<Task>& tasks);
  void connected(std::size_t lane, const std::string& machine_id);
  // A task that the lane had goes back, with one more loss.
  void disconnected(std::size_t lane);

  // Waits for the lane's turn. Empty once its device has nothing left, waiting or running.
  std::optional<Task> next(std::size_t lane, const Tick& tick);
  void finished(std::size_t lane);

  [[nodiscard]] bool has_work(std::size_t device);
  // For a device whose lanes have all ended.
  std::vector<Task> take_rest(std::size_t device);

 private:
  enum class State { starting, connected, away };

  struct Lane {
    std::size_t device;
    std::optional<std::string> group;
    std::string machine_id;
    State state = State::starting;
    std::optional<Task> task;
    std::size_t tasks_taken = 0;
  };

  [[nodiscard]] bool must_wait_for(const Lane& lane, const Lane& other) const;
  [[nodiscard]] bool is_done(std::size_t device) const;

  Grace grace_;
  Clock::time_point began_ = Clock::now();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Lane> lanes_;
  std::vector<std::set<Task>> waiting_;  // by device
};

}  // namespace labbench
