#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/heat/runner.h"
#include "agent/protocol/messages.h"
#include "kernels/matrix/random.h"

namespace labbench::agent {

// Runs that take turns, so that whatever disturbs the machine disturbs them alike.
//
// Every round gives each run a fresh worker, because a process has a bias of its own. Then all take
// the same number of turns, in an order shuffled anew for each lap. If the workers do not fit in
// memory together, a round is split into waves, shuffled too; rounds can still be paired.
class Heat {
 public:
  // The heat's clock, and the machine's counters as they stand.
  struct Gauges {
    std::function<Stalls()> stalls;
    std::function<CpuLoad()> cpu_load;
    Clock::time_point began = Clock::now();
  };

  Heat(std::vector<std::unique_ptr<Runner>> runners, std::uint64_t order_seed, double round_s,
       double available_bytes, Gauges gauges);

  RoundDone run_round();

 private:
  void run_wave(std::vector<std::size_t> wave, std::optional<int> number, RoundDone& done);

  // Does `step` for a run that has not failed, and notes its failure.
  template <class Step>
  void attempt(std::size_t run, const Step& step);

  std::vector<std::unique_ptr<Runner>> runners_;
  std::vector<MemoryNeed> needs_;
  std::vector<std::optional<Failure>> failures_;
  SharedInputs inputs_;
  kernels::Random random_;
  double round_s_;
  double available_bytes_;
  Gauges gauges_;
  bool first_round_ = true;
};

}  // namespace labbench::agent
