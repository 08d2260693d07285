#include <algorithm>
#include <thread>

#include "agent/protocol/metering.h"
#include "agent/protocol/model_spec.h"
#include "agent/protocol/units.h"
#include "agent/sensors/sampler.h"
#include "agent/wrappers/wrappers.h"

namespace labbench::agent {
namespace {

// Every heat has so many, and they give the interval.
constexpr int kEnergyRounds = 5;
constexpr double kLongestStretchS = 30;

class Metered final : public Wrapper {
 public:
  Metered(std::unique_ptr<Runner> runner, const RunSpec& spec, Bench& bench)
      : Wrapper(std::move(runner)), spec_(spec), bench_(bench) {}

  void start(SharedInputs& inputs, Round& round) override {
    if (rounds_++ == 0) set_up(inputs);
    inner().start(inputs, round);
  }

  void take_turn(std::int64_t start_ns, Round& round) override {
    if (!sampler_) return inner().take_turn(start_ns, round);
    if (!round.trace) sampler_->mark(round.trace.emplace());
    sampler_->during(*round.trace, turn_s(), [&] { inner().take_turn(start_ns, round); });
    if (is_one_shot()) sampler_->mark(*round.trace);
  }

  Stretch work_for(double seconds) override {
    return sampled([&] { return inner().work_for(seconds).turn; });
  }

  void finish(Round& round) override {
    if (round.trace && !is_one_shot()) {
      sampler_->mark(*round.trace);
      if (rounds_ <= kEnergyRounds) take_energy_turn(round);
    }
    inner().finish(round);
  }

  [[nodiscard]] Facts facts() const override {
    Facts facts = inner().facts();
    if (!facts_.channels.empty() || !facts_.gaps.empty()) facts.sensors = facts_;
    return facts;
  }

 private:
  void set_up(SharedInputs& inputs) {
    const Sensors& sensors = bench_.sensors_for(spec_, gpu());
    facts_ = sensors.facts();
    if (gpu() || runs_model_on_gpu(spec_)) facts_.on_gpu = true;
    if (system_root() != "/") facts_.root = system_root();
    if (facts_.channels.empty()) return;
    sampler_.emplace(sensors, bench_.heat_began, spec_.parameters.number_if_set("sample_hz"));
    if (main_meter(facts_) == nullptr) return;
    if (stretch_s() > kLongestStretchS) {
      facts_.no_energy_turns = "too few samples: a turn for energy would take " +
                               duration_text(stretch_s()) +
                               "; raise sample_hz, or use a quicker sensor";
      return;
    }
    // One floor serves the runs of the heat that have the same sensors and clock.
    std::string key = "idle " + std::to_string(reinterpret_cast<std::uintptr_t>(&sensors));
    for (const char* name : {"governor", "frequency", "sample_hz"}) {
      if (const Value* value = spec_.parameters.find(name)) key += " " + to_text(*value);
    }
    idle_ = inputs.get<std::optional<Stretch>>(key);
    if (!*idle_) *idle_ = stay_idle();
    facts_.idle = *idle_;
  }

  [[nodiscard]] double stretch_s() const {
    const Meter& meter = *main_meter(facts_);
    const bool counts =
        std::ranges::find(facts_.channels, meter.name, &SensorChannel::meter)->quantity ==
        Quantity::joules;
    const double period_s = sampler_->period_s();
    return settling_s(meter) + std::max({2 * kLeastMeteredS, (kLeastPowerSamples + 3) * period_s,
                                         counts ? kLagsToMeter * meter.lag_s + period_s : 0});
  }

  Stretch stay_idle() {
    // Fans, clocks and memory take a moment to notice.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    return sampled([&, seconds = stretch_s()] {
      const auto start = Clock::now();
      const std::int64_t start_ns = nanoseconds_since(bench_.heat_began);
      std::this_thread::sleep_until(after_seconds(seconds));
      return Turn{start_ns, 0, nanoseconds_since(start)};
    });
  }

  Stretch sampled(const std::function<Turn()>& work) {
    if (!sampler_) return {work()};
    Stretch stretch{.trace = Trace()};
    sampler_->mark(*stretch.trace);
    sampler_->during(*stretch.trace, kLongestStretchS, [&] { stretch.turn = work(); });
    sampler_->mark(*stretch.trace);
    return stretch;
  }

  void take_energy_turn(Round& round) {
    if (main_meter(facts_) == nullptr || facts_.no_energy_turns) return;
    const auto obstacle = inner().prepare_stretches();
    if (!obstacle) round.energy = work_for(stretch_s());
    if (rounds_ == 1) facts_.no_energy_turns = obstacle;
  }

  RunSpec spec_;
  Bench& bench_;
  int rounds_ = 0;
  SensorFacts facts_;
  std::optional<Sampler> sampler_;
  std::shared_ptr<std::optional<Stretch>> idle_;
};

}  // namespace

std::unique_ptr<Runner> metered(std::unique_ptr<Runner> runner, const RunSpec& spec, Bench& bench) {
  if (spec.parameters.is("sensors", "off") || spec.workload == kRoofWorkload) return runner;
  return std::make_unique<Metered>(std::move(runner), spec, bench);
}

}  // namespace labbench::agent
