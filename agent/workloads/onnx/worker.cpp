#include "agent/heat/worker.h"

#include <numeric>
#include <optional>

#include "agent/protocol/clock.h"
#include "agent/protocol/json.h"
#include "agent/protocol/sha256.h"
#include "agent/system/affinity.h"
#include "agent/system/files.h"
#include "agent/workloads/onnx/exchange.h"
#include "agent/workloads/onnx/network.h"
#include "agent/workloads/onnx/onnx.h"

namespace labbench::agent {
namespace onnx {
namespace {

constexpr std::size_t kMostSamplesATurn = 250;

class Session {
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
    worked.turn = {steady_ns(start), std::ssize(times), std::reduce(times.begin(), times.end())};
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

void work_on_onnx() {
  onnx::Session session;
  serve_agent([&](const std::string& request) { return session.answer(request); });
}

}  // namespace labbench::agent
