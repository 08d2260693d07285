#include <algorithm>
#include <cmath>
#include <thread>

#include "agent/protocol/units.h"
#include "agent/state/cpufreq.h"
#include "agent/state/steady_state.h"
#include "agent/system/page_cache.h"
#include "agent/workloads/command/command.h"
#include "agent/wrappers/wrappers.h"

namespace labbench::agent {
namespace {

constexpr double kCooldownTimeoutS = 600;

ClockSetting clock_setting_of(const RunSpec& spec, const Machine& machine) {
  ClockSetting setting{.cpus = machine.cores_for(spec)};
  if (spec.parameters.has("governor")) setting.governor = spec.parameters.text("governor");
  if (const auto mhz = spec.parameters.number_if_set("frequency"))
    setting.khz = std::llround(*mhz * 1000);
  return setting;
}

// For the record, a long warm-up needs no more than a few samples a second.
Stretch thinned(Stretch stretch) {
  if (!stretch.trace) return stretch;
  std::int64_t next_ns = 0;
  std::erase_if(stretch.trace->samples, [&](const Sample& sample) {
    if (sample.at_ns < next_ns) return true;
    next_ns = sample.at_ns + 500'000'000;
    return false;
  });
  return stretch;
}

class Conditioned final : public Wrapper {
 public:
  Conditioned(std::unique_ptr<Runner> runner, const RunSpec& spec, Bench& bench)
      : Wrapper(std::move(runner)),
        spec_(spec),
        bench_(bench),
        setting_(clock_setting_of(spec, bench.machine)) {
    if (!spec.before) return;
    const CommandSpec own = spec.command.value_or(CommandSpec());
    before_ = make_command_runner({.command = CommandSpec{*spec.before, own.variables, own.files}},
                                  bench);
  }

  [[nodiscard]] MemoryNeed memory_need() const override {
    MemoryNeed need = inner().memory_need();
    need.alone |= spec_.parameters.has("start");  // another worker could hold its files in memory
    return need;
  }

  std::vector<DeviceFile> inspect() override {
    std::vector<DeviceFile> files = inner().inspect();
    require_possible(system_root(), setting_);
    if (before_) before_->inspect();
    if (spec_.parameters.has("cooldown") && !celsius()) {
      throw RunFailure(Reason::unsupported,
                       "`cooldown` needs a temperature sensor, and the device has none");
    }
    if (spec_.parameters.is("start", "disk") && files_read().empty()) {
      throw RunFailure(Reason::unsupported,
                       "a built-in kernel reads no file, so it cannot start from the disk; use "
                       "`start: process`");
    }
    return files;
  }

  void start(SharedInputs& inputs, Round& round) override {
    if (!cpufreq_)
      cpufreq_ = inputs.get<Cpufreq>(
          "cpufreq", JournalPlace{system_root(), bench_.worker_program, bench_.machine_lock});
    cpufreq_->apply(setting_);
    if (!is_one_shot()) arrange_start(round);
    inner().start(inputs, round);
    if (const auto limit_s = spec_.parameters.number_if_set("sustain"))
      sustained_ ? warm_again() : warm_up(*limit_s, round);
  }

  void take_turn(std::int64_t /*start_ns*/, Round& round) override {
    cpufreq_->apply(setting_);
    if (is_one_shot()) arrange_start(round);
    if (!sustained_) cool_down(round);
    inner().take_turn(nanoseconds_since(bench_.heat_began), round);
    cpufreq_->verify(setting_);
  }

  void finish(Round& round) override {
    cpufreq_->apply(setting_);
    inner().finish(round);
    cpufreq_->verify(setting_);
    if (setting_.khz && round.trace) verify_real_clock(*round.trace);
  }

  [[nodiscard]] Facts facts() const override {
    Facts facts = inner().facts();
    facts.sustained = sustained_;
    return facts;
  }

 private:
  std::optional<double> celsius() { return bench_.sensors_for(spec_, gpu()).hottest_celsius(); }

  void arrange_start(Round& round) {
    Round untimed;
    try {
      if (before_) before_->take_turn(0, untimed);
    } catch (const RunFailure& failure) {
      throw RunFailure(failure.reason, std::string("before: ") + failure.what());
    }
    if (spec_.parameters.is("start", "disk"))
      round.unevicted_bytes = evict_from_page_cache(files_read());
    if (const auto idle_s = spec_.parameters.number_if_set("idle"))
      std::this_thread::sleep_until(after_seconds(*idle_s));
    if (spec_.parameters.has("start")) cool_down(round);
  }

  void cool_down(Round& round) {
    const auto wanted = spec_.parameters.number_if_set("cooldown");
    if (!wanted) return;
    const auto start = Clock::now();
    const double timeout_s = spec_.timeout_s.value_or(kCooldownTimeoutS);
    for (auto now = celsius(); !now || *now > *wanted; now = celsius()) {
      if (seconds_since(start) > timeout_s) {
        throw RunFailure(Reason::timeout,
                         "after " + duration_text(timeout_s) + " the temperature is " +
                             (now ? number_text(*now) + " C" : "unknown") + ", not " +
                             number_text(*wanted) + " C; raise `cooldown` or `timeout`");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    round.cooldown_ns = round.cooldown_ns.value_or(0) + nanoseconds_since(start);
  }

  void warm_up(double limit_s, Round& round) {
    cool_down(round);
    prepare_stretches();  // if it cannot be cold, it is hot all the same
    Sustained& sustained = sustained_.emplace();
    SteadyState state;
    for (const auto start = Clock::now();
         seconds_since(start) < limit_s && !sustained.steady_celsius;) {
      sustained.stretches.push_back(thinned(work_for(std::min(1.0, limit_s / 4))));
      reached_celsius_ = celsius();
      if (reached_celsius_) state.add(seconds_since(start), *reached_celsius_);
      sustained.steady_celsius = state.celsius();
    }
  }

  // It cooled while the new worker prepared.
  void warm_again() {
    if (is_one_shot()) return;
    prepare_stretches();
    const auto start = Clock::now();
    do {
      work_for(0.25);
    } while (reached_celsius_ && celsius() < *reached_celsius_ - 2 * SteadyState::kCelsius &&
             seconds_since(start) < SteadyState::kWindowS);
  }

  // The files can read as they should while the firmware or the hardware does otherwise.
  void verify_real_clock(const Trace& trace) {
    const std::vector<SensorChannel>& channels = bench_.sensors_for(spec_, gpu()).facts().channels;
    const auto clock = std::ranges::find_if(channels, [](const SensorChannel& it) {
      return it.quantity == Quantity::hertz && it.part == Part::cpu;
    });
    for (std::size_t at = 1; clock != channels.end() && at + 1 < trace.samples.size(); ++at) {
      const double hertz =
          trace.samples[at].values.at(static_cast<std::size_t>(clock - channels.begin()));
      if (!std::isnan(hertz)) clocks_khz_.push_back(hertz * clock->scale / 1000);
    }
    if (clocks_khz_.size() < 3) return;
    std::ranges::sort(clocks_khz_);
    const double khz = clocks_khz_[clocks_khz_.size() / 2];
    if (std::abs(khz / static_cast<double>(*setting_.khz) - 1) <= 0.05) return;
    throw RunFailure(Reason::error, "the setting did not take: the CPU ran at " +
                                        std::to_string(std::llround(khz / 1000)) + " MHz, not " +
                                        std::to_string(*setting_.khz / 1000));
  }

  RunSpec spec_;
  Bench& bench_;
  ClockSetting setting_;
  std::unique_ptr<Runner> before_;
  std::shared_ptr<Cpufreq> cpufreq_;
  std::optional<Sustained> sustained_;
  std::optional<double> reached_celsius_;
  std::vector<double> clocks_khz_;
};

}  // namespace

std::unique_ptr<Runner> conditioned(std::unique_ptr<Runner> runner, const RunSpec& spec,
                                    Bench& bench) {
  return std::make_unique<Conditioned>(std::move(runner), spec, bench);
}

}  // namespace labbench::agent
