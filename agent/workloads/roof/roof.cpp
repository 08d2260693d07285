#include "agent/workloads/roof/roof.h"

#include <algorithm>
#include <optional>

#include "agent/heat/worker.h"
#include "agent/protocol/json.h"
#include "agent/workloads/roof/probes.h"

namespace labbench::agent {
namespace {

constexpr double kTimeoutS = 120;

// The first request. Every request is answered with one sample of each probe.
struct Setup {
  std::vector<RoofProbe> probes;
  std::vector<int> cpus;

  void members(auto&& visit) {
    visit("probes", probes);
    visit("cpus", cpus);
  }
};

class RoofRunner final : public Runner {
 public:
  RoofRunner(const RunSpec& spec, Bench& bench) : bench_(bench) {
    setup_.cpus = bench.machine.cpus_for(spec);
    // More threads than CPUs would only measure the scheduler, and no run can do better by them.
    setup_.cpus.resize(std::min(setup_.cpus.size(), bench.machine.cores_for(spec).size()));
    setup_.probes =
        roof::plan_probes(bench.machine.topology().cache_capacity(setup_.cpus), setup_.cpus.size());
  }

  [[nodiscard]] MemoryNeed memory_need() const override {
    const RoofProbe largest = std::ranges::max(setup_.probes, {}, &RoofProbe::bytes_per_call);
    return {.own_bytes = static_cast<double>(largest.bytes_per_call) * 1.25};
  }

  std::vector<DeviceFile> inspect() override { return {}; }

  void start(SharedInputs& /*inputs*/, Round& /*round*/) override {
    worker_.emplace(bench_, "roof", std::vector<int>());
    const Turn last = sample(json::print(setup_)).back();
    turn_s_ = static_cast<double>(last.start_ns + last.timed_ns) * 1e-9;
  }

  [[nodiscard]] double turn_s() const override { return turn_s_; }

  void take_turn(std::int64_t start_ns, Round& round) override {
    for (Turn turn : sample("")) {
      turn.start_ns += start_ns;
      round.turns.push_back(turn);
    }
  }

  void finish(Round& round) override {
    worker_->note_memory(round);
    worker_.reset();
  }

  void release() override {}

  [[nodiscard]] Facts facts() const override {
    return {setup_.cpus, RoofFacts{std::string(name_of(kernels::best_isa())), setup_.probes}};
  }

 private:
  std::vector<Turn> sample(const std::string& request) {
    return json::parse<std::vector<Turn>>(worker_->ask(request, kTimeoutS, "measuring the roofs"));
  }

  Bench& bench_;
  Setup setup_;
  double turn_s_ = 0;
  std::optional<Worker> worker_;
};

}  // namespace

std::unique_ptr<Runner> make_roof_runner(const RunSpec& spec, Bench& bench) {
  return std::make_unique<RoofRunner>(spec, bench);
}

void work_on_roof() {
  std::optional<roof::Prober> prober;
  serve_agent([&](const std::string& request) {
    if (!prober) {
      const auto setup = json::parse<Setup>(request);
      prober.emplace(setup.probes, setup.cpus);
    }
    return json::print(prober->sample());
  });
}

}  // namespace labbench::agent
