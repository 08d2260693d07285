#include <algorithm>
#include <iterator>
#include <optional>

#include "agent/heat/worker.h"
#include "agent/protocol/json.h"
#include "agent/protocol/turns.h"
#include "agent/workloads/model.h"
#include "agent/workloads/onnx/exchange.h"
#include "agent/workloads/onnx/onnx.h"

namespace labbench::agent {
namespace onnx {
namespace {

constexpr double kDefaultTimeoutS = 600;
// Longer than a kernel's, as percentiles need calls.
constexpr double kNetworkTurnS = 5 * kTurnS;

class OnnxRunner final : public Runner {
 public:
  OnnxRunner(const RunSpec& spec, Bench& bench)
      : spec_(spec),
        bench_(bench),
        model_(spec, bench),
        timeout_s_(spec.timeout_s.value_or(kDefaultTimeoutS)),
        quota_period_s_(bench.machine.quota_period_s().value_or(0)) {}

  // The file, its packed copy, and a guess for the activations.
  [[nodiscard]] MemoryNeed memory_need() const override {
    constexpr double kProcessBytes = 64 << 20;
    return {.own_bytes = kProcessBytes + 2 * static_cast<double>(model_.files().bytes)};
  }

  std::vector<DeviceFile> inspect() override {
    const std::string key = spec_.workload + " " + spec_.parameters.text("provider");
    if (!bench_.surveys.contains(key)) {
      Worker worker(bench_, kOnnxWorkload);
      bench_.surveys[key] = {{library_of(load(worker, ""))}};
    }
    std::vector<DeviceFile> files = bench_.surveys[key].files;
    std::ranges::copy(model_.files().own, std::back_inserter(files));
    return files;
  }

  std::vector<std::string> files_read() override {
    std::vector<std::string> files = model_.files().all;
    files.push_back(inspect().front().path);
    return files;
  }

  void start(SharedInputs& /*inputs*/, Round& round) override {
    const ModelFiles model = model_.files();
    const Loaded loaded = load(worker_.emplace(bench_, kOnnxWorkload), model.path);
    library_of(loaded);
    round.load_ns = loaded.load_ns;
    round.first_call_ns = loaded.first_call_ns;
    round.inferences = {.outputs_sha256 = {loaded.outputs_sha256}};
    call_s_ = static_cast<double>(loaded.next_call_ns) / 1e9;
    facts_ = loaded.facts;
    facts_.file_bytes = model.bytes;
  }

  [[nodiscard]] double turn_s() const override { return std::max(call_s_, timed_s()); }

  void take_turn(std::int64_t /*start_ns*/, Round& round) override {
    // Others have had the caches, which only a long call does not feel.
    const Worked worked = work({call_s_ > 1 ? 0 : std::max(kTurnS, quota_period_s_), timed_s()});
    round.turns.push_back(worked.turn);
    Inferences& all = round.inferences.value();
    std::ranges::copy(worked.inferences.call_ns, std::back_inserter(all.call_ns));
    all.peak_memory_bytes = worked.inferences.peak_memory_bytes;
    const std::string& hash = worked.inferences.outputs_sha256.at(0);
    if (std::ranges::count(all.outputs_sha256, hash) == 0) all.outputs_sha256.push_back(hash);
  }

  Stretch work_for(double seconds) override {
    const Worked worked = work({0, seconds});
    return {{worked.turn.start_ns, worked.turn.calls, worked.wall_ns}};
  }

  void finish(Round& round) override {
    worker_->note_memory(round);
    worker_.reset();
    inspect();  // a file that changed meanwhile is not the one that the record names
  }

  [[nodiscard]] Facts facts() const override { return {bench_.machine.cpus_for(spec_), facts_}; }

 private:
  [[nodiscard]] double timed_s() const {
    return std::max(kNetworkTurnS, quota_period_s_ * kQuotaPeriodsATurn);
  }

  Loaded load(Worker& worker, const std::string& model) const {
    return json::parse<Loaded>(
        worker.ask(json::print(Load{model, spec_.parameters, bench_.machine.cpus_for(spec_)}),
                   timeout_s_, "loading the model"));
  }

  DeviceFile library_of(const Loaded& loaded) {
    return bench_.fingerprints.of_unchanging(spec_.workload, loaded.library);
  }

  Worked work(const Work& request) {
    auto worked = json::parse<Worked>(worker_->ask(
        json::print(request), timeout_s_ + request.warm_up_s + request.timed_s, "a call"));
    worked.turn.start_ns = bench_.on_heat_clock(worked.turn.start_ns);
    return worked;
  }

  RunSpec spec_;
  Bench& bench_;
  Model model_;
  double timeout_s_;
  double quota_period_s_;
  double call_s_ = 0;
  ModelFacts facts_;
  std::optional<Worker> worker_;
};

}  // namespace
}  // namespace onnx

std::unique_ptr<Runner> make_onnx_runner(const RunSpec& spec, Bench& bench) {
  return std::make_unique<onnx::OnnxRunner>(spec, bench);
}

}  // namespace labbench::agent
