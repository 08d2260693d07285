#include "agent/workloads/roof/roof.h"

#include <algorithm>
#include <optional>

#include "agent/heat/worker.h"
#include "agent/protocol/gemm_spec.h"
#include "agent/protocol/json.h"
#include "agent/workloads/roof/gpu_probes.h"
#include "agent/workloads/roof/probes.h"

namespace labbench::agent {
namespace {

constexpr double kTimeoutS = 300;

// Every request is the same, and is answered with one sample of each probe.
struct Request {
  std::vector<RoofProbe> probes;  // of a CPU; the worker plans those of a GPU
  std::vector<int> cpus;
  kernels::Api api = kernels::Api::none;
  std::size_t gpu = 0;
  bool only_describes = false;

  void members(auto&& visit) {
    visit("probes", probes);
    visit("cpus", cpus);
    visit("api", api);
    visit("gpu", gpu);
    visit("only_describes", only_describes);
  }
};

struct Sampled {
  RoofFacts facts;
  std::string driver;  // a GPU's library
  std::vector<Turn> turns;

  void members(auto&& visit) {
    visit("facts", facts);
    visit("driver", driver);
    visit("turns", turns);
  }
};

Sampled ask(Worker& worker, const Request& request) {
  return json::parse<Sampled>(worker.ask(json::print(request), kTimeoutS, "measuring the roofs"));
}

class RoofRunner final : public Runner {
 public:
  RoofRunner(const RunSpec& spec, Bench& bench) : bench_(bench) {
    request_.cpus = bench.machine.cpus_for(spec);
    if (is_on_gpu(spec)) {
      json::read(json::Json(spec.parameters.text("api")), request_.api);
      request_.gpu = gpu_choice_of(spec).index;
      return;
    }
    // More threads than CPUs would only measure the scheduler, and no run can do better by them.
    request_.cpus.resize(std::min(request_.cpus.size(), bench.machine.cores_for(spec).size()));
    request_.probes = roof::plan_probes(bench.machine.topology().cache_capacity(request_.cpus),
                                        request_.cpus.size());
  }

  [[nodiscard]] MemoryNeed memory_need() const override {
    constexpr double kForGpuBytes = 1 << 30;
    if (request_.probes.empty()) return {.own_bytes = kForGpuBytes};
    const RoofProbe largest = std::ranges::max(request_.probes, {}, &RoofProbe::bytes_per_call);
    return {.own_bytes = static_cast<double>(largest.bytes_per_call) * 1.25};
  }

  std::vector<DeviceFile> inspect() override {
    if (request_.api == kernels::Api::none) return {};
    Worker worker(bench_, kRoofWorkload);
    const Sampled described =
        ask(worker, {.api = request_.api, .gpu = request_.gpu, .only_describes = true});
    const DeviceFile file = bench_.fingerprints.of(described.driver);
    return {{file.path, file.sha256, described.facts.code_path}};
  }

  void start(SharedInputs& /*inputs*/, Round& /*round*/) override {
    const Sampled first = ask(worker_.emplace(bench_, kRoofWorkload), request_);
    facts_ = first.facts;
    turn_s_ = static_cast<double>(first.turns.back().start_ns + first.turns.back().timed_ns) * 1e-9;
  }

  [[nodiscard]] double turn_s() const override { return turn_s_; }

  void take_turn(std::int64_t start_ns, Round& round) override {
    for (Turn turn : ask(*worker_, request_).turns) {
      turn.start_ns += start_ns;
      round.turns.push_back(turn);
    }
  }

  void finish(Round& round) override {
    worker_->note_memory(round);
    worker_.reset();
  }

  [[nodiscard]] Facts facts() const override { return {request_.cpus, facts_}; }

 private:
  Bench& bench_;
  Request request_;
  RoofFacts facts_;
  double turn_s_ = 0;
  std::optional<Worker> worker_;
};

}  // namespace

std::unique_ptr<Runner> make_roof_runner(const RunSpec& spec, Bench& bench) {
  return std::make_unique<RoofRunner>(spec, bench);
}

void work_on_roof() {
  std::optional<roof::Prober> cpu;
  std::optional<roof::GpuProber> gpu;
  const auto answer = [&](const Request& request) -> Sampled {
    if (request.api == kernels::Api::none) {
      if (!cpu) cpu.emplace(request.probes, request.cpus);
      return {{std::string(name_of(kernels::best_isa())), request.probes}, {}, cpu->sample()};
    }
    const kernels::Backend backend =
        kernels::gpu::Device::open(request.api, {request.gpu}).backend();
    if (request.only_describes) return {{backend.code_path}, backend.library};
    if (!gpu) gpu.emplace(request.api, kernels::GpuChoice{request.gpu});
    return {{backend.code_path, gpu->probes()}, backend.library, gpu->sample()};
  };
  serve_agent([&](const std::string& request) {
    return json::print(answer(json::parse<Request>(request)));
  });
}

}  // namespace labbench::agent
