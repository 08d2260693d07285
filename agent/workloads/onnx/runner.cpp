#include <algorithm>
#include <numeric>

#include "agent/heat/worker.h"
#include "agent/protocol/json.h"
#include "agent/protocol/turns.h"
#include "agent/system/affinity.h"
#include "agent/workloads/model_files.h"
#include "agent/workloads/onnx/network.h"
#include "agent/workloads/onnx/onnx.h"

namespace labbench::agent {
namespace onnx {
namespace {

constexpr double kDefaultTimeoutS = 600;
// Longer than a kernel's, as percentiles need calls.
constexpr double kNetworkTurnS = 5 * kTurnS;
constexpr std::size_t kMostSamplesATurn = 250;

// The first request to a worker. With no model, it only finds the library.
struct Load {
  std::string model;
  Fields parameters;
  std::vector<int> cpus;

  void members(auto&& visit) {
    visit("model", model);
    visit("parameters", parameters);
    visit("cpus", cpus);
  }
};

struct Loaded {
  std::string library;
  ModelFacts facts;
  std::int64_t load_ns = 0;
  std::int64_t first_call_ns = 0;
  std::int64_t next_call_ns = 0;
  std::string outputs_sha256;

  void members(auto&& visit) {
    visit("library", library);
    visit("facts", facts);
    visit("load_ns", load_ns);
    visit("first_call_ns", first_call_ns);
    visit("next_call_ns", next_call_ns);
    visit("outputs_sha256", outputs_sha256);
  }
};

// Every later request.
struct Work {
  double warm_up_s = 0;
  double timed_s = 0;

  void members(auto&& visit) {
    visit("warm_up_s", warm_up_s);
    visit("timed_s", timed_s);
  }
};

struct Worked {
  Turn turn;  // on the steady clock
  std::int64_t wall_ns = 0;
  Inferences inferences;

  void members(auto&& visit) {
    visit("turn", turn);
    visit("wall_ns", wall_ns);
    visit("inferences", inferences);
  }
};

class OnnxRunner final : public Runner {
 public:
  OnnxRunner(const RunSpec& spec, Bench& bench)
      : spec_(spec),
        bench_(bench),
        timeout_s_(spec.timeout_s.value_or(kDefaultTimeoutS)),
        quota_period_s_(bench.machine.quota_period_s().value_or(0)) {}

  // The file, its packed copy, and a guess for the activations.
  [[nodiscard]] MemoryNeed memory_need() const override {
    constexpr double kProcessBytes = 64 << 20;
    return {.own_bytes = kProcessBytes + 2 * static_cast<double>(ModelFiles(spec_, bench_).bytes)};
  }

  std::vector<DeviceFile> inspect() override {
    const std::string key = spec_.workload + " " + spec_.parameters.text("provider");
    if (!bench_.surveys.contains(key)) {
      Worker worker(bench_, kOnnxWorkload, {});
      bench_.surveys[key] = {{library_of(load(worker, ""))}};
    }
    std::vector<DeviceFile> files = bench_.surveys[key].files;
    std::ranges::copy(ModelFiles(spec_, bench_).own, std::back_inserter(files));
    return files;
  }

  std::vector<std::string> files_read() override {
    std::vector<std::string> files = ModelFiles(spec_, bench_).all;
    files.push_back(inspect().front().path);
    return files;
  }

  void start(SharedInputs& /*inputs*/, Round& round) override {
    const ModelFiles model(spec_, bench_);
    const Loaded loaded =
        load(worker_.emplace(bench_, kOnnxWorkload, std::vector<int>()), model.path);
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

  void release() override {}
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
  double timeout_s_;
  double quota_period_s_;
  double call_s_ = 0;
  ModelFacts facts_;
  std::optional<Worker> worker_;
};

class Server {
 public:
  std::string answer(const std::string& request) {
    return network_ ? json::print(work(json::parse<Work>(request)))
                    : json::print(load(json::parse<Load>(request)));
  }

 private:
  Loaded load(const Load& request) {
    confine_to(request.cpus);
    const auto start = Clock::now();
    const Api& api = api_.emplace();
    const std::string& provider = request.parameters.text("provider");
    require_provider(api, provider);
    Loaded loaded{api.path(), {"ONNX Runtime " + api.version() + ", " + provider}};
    if (request.model.empty()) return loaded;
    Network& network = network_.emplace(api, request.model, request.parameters,
                                        static_cast<int>(request.cpus.size()));
    loaded.load_ns = nanoseconds_since(start);
    loaded.facts.settings = network.make_inputs(request.parameters);
    loaded.first_call_ns = network.call();
    const Network::Digest digest = network.digest();
    loaded.outputs_sha256 = digest.sha256;
    if (digest.sha256 == sha256("")) loaded.facts.caveat = "its outputs are empty";
    if (digest.has_nan)
      loaded.facts.caveat = "its outputs hold NaN, so the seeded inputs may not suit it";
    // The second call lays out the memory that the first has measured.
    loaded.next_call_ns = network.call();
    return loaded;
  }

  Worked work(const Work& request) {
    for (const auto start = Clock::now(); seconds_since(start) < request.warm_up_s;)
      network_->call();
    std::vector<std::int64_t> times;
    const auto start = Clock::now();
    do {
      times.push_back(network_->call());
    } while (seconds_since(start) < request.timed_s);
    Worked worked{.wall_ns = nanoseconds_since(start)};
    worked.turn = {std::chrono::nanoseconds(start.time_since_epoch()).count(), std::ssize(times),
                   std::reduce(times.begin(), times.end())};
    for (std::size_t at = 0; at < times.size(); at += 1 + (times.size() - 1) / kMostSamplesATurn)
      worked.inferences.call_ns.push_back(times[at]);
    worked.inferences.outputs_sha256 = {network_->digest().sha256};
    worked.inferences.peak_memory_bytes =
        kilobyte_value_in_bytes(read_text("/proc/self/status"), "VmHWM").value_or(0);
    return worked;
  }

  std::optional<Api> api_;
  std::optional<Network> network_;
};

}  // namespace
}  // namespace onnx

std::unique_ptr<Runner> make_onnx_runner(const RunSpec& spec, Bench& bench) {
  return std::make_unique<onnx::OnnxRunner>(spec, bench);
}

void work_on_onnx() {
  onnx::Server server;
  serve_agent([&](const std::string& request) { return server.answer(request); });
}

}  // namespace labbench::agent
