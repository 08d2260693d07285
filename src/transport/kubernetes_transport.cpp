#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <random>
#include <thread>
#include <utility>

#include "agent/protocol/sha256.h"
#include "agent/protocol/units.h"
#include "src/transport/bootstrap.h"
#include "src/transport/pod.h"
#include "src/transport/subprocess.h"

namespace labbench {
namespace {

using Words = std::vector<std::string>;

constexpr double kKubectlTimeoutS = 30;
// Once a pod has a node: for pulling a large image.
constexpr double kStartTimeoutS = 900;
// A kubelet takes a moment to report that a container has ended.
constexpr double kReportDelayS = 2.5;

// Marks the pods of this user on this host, without naming either.
std::string owner() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return sha256(fmt::format("{}@{}", getuid(), host.data())).substr(0, 16);
}

class KubernetesTransport final : public Transport {
 public:
  KubernetesTransport(const Device& device, Watcher watcher)
      : device_(device),
        access_(std::get<KubernetesAccess>(device.access)),
        watcher_(std::move(watcher)) {}

  ~KubernetesTransport() override {
    try {
      remove_own_pod();
    } catch (const std::exception& error) {
      watcher_.note(fmt::format("cannot remove the pod {}, which will end by itself: {}", own_pod_,
                                error.what()));
    }
  }

  Connection connect(const Inputs& inputs) override {
    if (!access_.pod && (own_pod_.empty() || state().trouble)) create_pod();
    const PodState pod = await_running();
    Words command = kubectl({"exec", "--stdin", "--quiet", "pod/" + name()});
    if (access_.container) command.push_back("--container=" + *access_.container);
    command.insert(command.end(), {"--", "sh"});
    Connection connection = start_agent(std::make_unique<Subprocess>(command, ""), device_, inputs,
                                        watcher_, !access_.pod);
    connection.node = pod.node;
    return connection;
  }

  std::optional<Failure> explain_loss() override {
    try {
      for (const auto start = Clock::now(); seconds_since(start) < kReportDelayS; pause()) {
        if (auto trouble = state().trouble) return trouble;
      }
    } catch (const LinkLost& lost) {
      return Failure{Reason::transport, lost.what()};
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::string name() const { return access_.pod.value_or(own_pod_); }

  [[nodiscard]] Words kubectl(const Words& arguments) const {
    Words command{"kubectl"};
    if (access_.kubeconfig) command.push_back("--kubeconfig=" + *access_.kubeconfig);
    if (access_.context) command.push_back("--context=" + *access_.context);
    if (access_.name_space) command.push_back("--namespace=" + *access_.name_space);
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
  }

  std::string ask(const Words& arguments, const Tick& tick, std::string_view input = {}) {
    const Completed done = run_to_end(kubectl(arguments), input, kKubectlTimeoutS, tick);
    if (done.succeeded) return done.output;
    throw LinkLost(fmt::format("kubectl {} failed: {}", arguments.front(),
                               done.complaints.substr(done.complaints.rfind('\n') + 1)));
  }

  PodState state() {
    return read_pod_state(
        ask({"get", "pod/" + name(), "--ignore-not-found", "--output=json"}, watcher_.tick),
        access_.container);
  }

  void pause() const {
    watcher_.tick();
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }

  // Ctrl-C interrupts neither creating nor removing, so that no pod is lost track of.
  void remove_own_pod() {
    if (!own_pod_.empty())
      ask({"delete", "pod/" + own_pod_, "--ignore-not-found", "--wait=false"}, {});
    own_pod_.clear();
  }

  void create_pod() {
    remove_own_pod();
    // Those that a killed labbench left, and that have since ended by themselves.
    ask({"delete", "pods", "--selector=labbench/owner=" + owner(),
         "--field-selector=status.phase=Succeeded", "--wait=false"},
        watcher_.tick);
    own_pod_ = fmt::format("labbench-{:08x}", std::random_device()());
    ask({"create", "--filename=-"}, {}, pod_manifest(access_, own_pod_, owner()));
  }

  PodState await_running() {
    bool told = false;
    for (const auto start = Clock::now();; pause()) {
      PodState pod = state();
      if (pod.gone && access_.pod)
        throw Refused("there is no pod " + name() + "; check its name, namespace and context");
      if (pod.trouble) throw Refused("pod " + name() + ": " + pod.trouble->detail);
      if (pod.running) return pod;
      const std::string why =
          pod.unscheduled.value_or("its container has not started; see `kubectl describe pod`");
      if (seconds_since(start) >
          (pod.node && !access_.pod ? kStartTimeoutS : device_.connect_timeout_s)) {
        throw Refused(
            fmt::format("pod {} is still Pending after {}: {}; ask for less, or raise the device's "
                        "`connect_timeout`",
                        name(), duration_text(seconds_since(start)), why));
      }
      if ((pod.unscheduled || seconds_since(start) > 20) && !std::exchange(told, true)) {
        watcher_.note(fmt::format("pod {} is Pending: {}", name(), why));
      }
    }
  }

  const Device& device_;
  const KubernetesAccess& access_;
  Watcher watcher_;
  std::string own_pod_;
};

}  // namespace

std::unique_ptr<Transport> make_kubernetes_transport(const Device& device, const Watcher& watcher) {
  return std::make_unique<KubernetesTransport>(device, watcher);
}

}  // namespace labbench
