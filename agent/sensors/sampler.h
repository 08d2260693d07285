#pragma once

#include <functional>
#include <optional>

#include "agent/protocol/clock.h"
#include "agent/sensors/sensors.h"

namespace labbench::agent {

// Samples for one run. Its clock runs only while that run works, so each run of a heat pays for its
// own rate, and one with no sampler pays nothing.
class Sampler {
 public:
  static constexpr double kDefaultHz = 20;

  // With no `hz`, it goes below the default as far as it must to use under 0.5% of a core.
  Sampler(const Sensors& sensors, Clock::time_point epoch, std::optional<double> hz);

  [[nodiscard]] double period_s() const;

  // One sample of everything, now.
  void mark(Trace& trace) const;
  // Samples on a thread of its own while `work` runs, which takes about `expected_s`.
  void during(Trace& trace, double expected_s, const std::function<void()>& work);

 private:
  void sample(Trace& trace, bool between_turns) const;
  void sample_and_note_cost(Trace& trace);

  const Sensors& sensors_;
  Clock::time_point epoch_;
  std::optional<double> hz_;
  double cpu_s_ = 0;  // of a sample
  double wall_s_ = 0;
  double least_period_s_ = 0;
  double due_in_s_ = 0.005;
};

}  // namespace labbench::agent
