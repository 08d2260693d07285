#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "agent/heat/bench.h"
#include "agent/protocol/failure.h"
#include "agent/protocol/raw.h"

namespace labbench::agent {

// Inputs that several runs of a heat have in common. Each lives while some runner holds it.
class SharedInputs {
 public:
  template <class T, class... Arguments>
  std::shared_ptr<T> get(const std::string& key, const Arguments&... arguments) {
    auto input = std::static_pointer_cast<T>(inputs_[key].lock());
    if (!input) inputs_[key] = input = std::make_shared<T>(arguments...);
    return input;
  }

 private:
  std::map<std::string, std::weak_ptr<void>> inputs_;
};

struct MemoryNeed {
  double own_bytes = 0;
  double shared_bytes = 0;  // needed once for all runs with this key
  std::string shared_key;
  double gpu_share = 0;  // of the free memory of its GPU
  bool alone = false;    // no other worker may exist beside its own
};

// One run's part in a heat. In each round it is started, takes turns and is finished, and between
// these calls none of its threads runs. Any call may throw RunFailure.
class Runner {
 public:
  virtual ~Runner() = default;

  [[nodiscard]] virtual MemoryNeed memory_need() const = 0;
  // The device's files that the result depends on. Throws if the device lacks something.
  virtual std::vector<DeviceFile> inspect() = 0;

  // The one that it works on.
  [[nodiscard]] virtual std::optional<kernels::GpuFacts> gpu() const { return std::nullopt; }
  // Those that a worker reads from the disk, the program or library first.
  virtual std::vector<std::string> files_read() { return {}; }
  // Whether it is a OneShotRunner, or wraps one.
  [[nodiscard]] virtual bool is_one_shot() const { return false; }

  // Before each start: settles, once, what all rounds are to do alike.
  virtual void tune(SharedInputs& /*inputs*/) {}
  // Starts a fresh worker, which prepares and warms up.
  virtual void start(SharedInputs& inputs, Round& round) = 0;
  // Once started: about how long a turn takes.
  [[nodiscard]] virtual double turn_s() const = 0;
  // Adds to round.turns. `start_ns` is the heat's clock.
  virtual void take_turn(std::int64_t start_ns, Round& round) = 0;
  // Once started: readies `work_for` to work as the turns do, or says why it cannot.
  virtual std::optional<std::string> prepare_stretches() { return std::nullopt; }
  // At least one call, and more until `seconds` have passed.
  virtual Stretch work_for(double /*seconds*/) { throw std::logic_error("it has only turns"); }
  // Ends the worker.
  virtual void finish(Round& round) = 0;
  // Frees the memory that it would keep for the next round.
  virtual void release() {}

  // After the first round.
  [[nodiscard]] virtual Facts facts() const = 0;
};

// One whose turn is the whole life of a program, so that `start` leaves nothing running.
class OneShotRunner : public Runner {
 public:
  // No two of them are ever in memory together.
  [[nodiscard]] MemoryNeed memory_need() const final { return {}; }
  [[nodiscard]] bool is_one_shot() const final { return true; }
  [[nodiscard]] double turn_s() const final { return std::numeric_limits<double>::infinity(); }
  Stretch work_for(double seconds) final;
};

// The exception being handled, as one run's failure. What can only be a fault of the agent's own
// is thrown on.
Failure current_failure();

}  // namespace labbench::agent
