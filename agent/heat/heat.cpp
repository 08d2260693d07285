#include "agent/heat/heat.h"

#include <algorithm>
#include <utility>

#include "agent/heat/waves.h"
#include "agent/protocol/turns.h"

namespace labbench::agent {

template <class Step>
void Heat::attempt(std::size_t run, const Step& step) {
  if (failures_[run]) return;
  try {
    step(*runners_[run]);
  } catch (...) {
    failures_[run] = current_failure();
    runners_[run].reset();
  }
}

Heat::Heat(std::vector<std::unique_ptr<Runner>> runners, std::uint64_t order_seed, double round_s,
           double available_bytes, Gauges gauges)
    : runners_(std::move(runners)),
      needs_(runners_.size()),
      failures_(runners_.size()),
      random_(order_seed, 0),
      round_s_(round_s),
      available_bytes_(available_bytes),
      gauges_(std::move(gauges)) {
  for (std::size_t run = 0; run < runners_.size(); ++run) {
    attempt(run, [&](Runner& runner) {
      needs_[run] = runner.memory_need();
      require_memory(needs_[run], available_bytes);
    });
  }
}

RoundDone Heat::run_round() {
  std::vector<std::size_t> order;
  for (std::size_t run = 0; run < runners_.size(); ++run) {
    if (!failures_[run]) order.push_back(run);
  }
  random_.shuffle(order);
  const auto waves = split_into_waves(needs_, order, available_bytes_);

  RoundDone done{std::vector<RunResult>(runners_.size())};
  if (waves.size() == 1) {
    run_wave(waves.front(), std::nullopt, done);
  } else {
    for (int number = 0; number < std::ssize(waves); ++number) {
      run_wave(waves[number], number, done);
      for (const std::size_t run : waves[number]) attempt(run, [](Runner& it) { it.release(); });
    }
  }
  for (std::size_t run = 0; run < runners_.size(); ++run) {
    RunResult& result = done.results[run];
    if (failures_[run]) {
      result = {.failure = failures_[run]};
    } else if (first_round_) {
      result.facts = runners_[run]->facts();
    }
  }
  first_round_ = false;
  return done;
}

void Heat::run_wave(std::vector<std::size_t> wave, std::optional<int> number, RoundDone& done) {
  for (const std::size_t run : wave) attempt(run, [&](Runner& runner) { runner.tune(inputs_); });
  const CpuLoad earlier = gauges_.cpu_load();
  double longest_turn_s = 0;
  for (const std::size_t run : wave) {
    attempt(run, [&](Runner& runner) {
      runner.start(inputs_,
                   done.results[run].round.emplace(Round{.wave = number, .stalls = Stalls{}}));
      longest_turn_s = std::max(longest_turn_s, runner.turn_s());
    });
  }
  for (int lap = laps_in_round(round_s_, longest_turn_s); lap > 0; --lap) {
    random_.shuffle(wave);
    for (const std::size_t run : wave) {
      attempt(run, [&](Runner& runner) {
        Round& round = *done.results[run].round;
        const Stalls before = gauges_.stalls();
        runner.take_turn(nanoseconds_since(gauges_.began), round);
        add_gain(round.stalls.value(), before, gauges_.stalls());
      });
    }
  }
  for (const std::size_t run : wave) {
    attempt(run, [&](Runner& runner) { runner.finish(*done.results[run].round); });
  }
  // A worker's CPU time is known only once it has ended.
  const CpuLoad now = gauges_.cpu_load();
  for (const std::size_t run : wave) {
    if (failures_[run]) continue;
    done.results[run].round->cpu_load = {
        now.wall_ns - earlier.wall_ns, now.busy_ns - earlier.busy_ns, now.own_ns - earlier.own_ns};
  }
}

}  // namespace labbench::agent
