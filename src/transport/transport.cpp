#include "src/transport/transport.h"

#include <cstdlib>
#include <utility>

#include "src/transport/agents.h"
#include "src/transport/bootstrap.h"
#include "src/transport/subprocess.h"

namespace labbench {
namespace {

HostFiles in_place(const Inputs& inputs) {
  HostFiles files = inputs.files;
  for (const auto& [key, set] : inputs.sets) files[key] = set.folder / ".";
  return files;
}

class LocalTransport final : public Transport {
 public:
  explicit LocalTransport(const Device& device) : device_(device) {}

  Connection connect(const Inputs& inputs) override {
    const char* chosen = std::getenv("LABBENCH_AGENT");
    const auto agent =
        chosen != nullptr
            ? std::filesystem::absolute(chosen)
            : agent_file({LABBENCH_ARCH, device_.agent == "static" ? "static" : "dynamic"});
    return {.stream = std::make_unique<Subprocess>(std::vector<std::string>{agent, "serve"},
                                                   device_.folder),
            .files_in_place = in_place(inputs)};
  }

 private:
  const Device& device_;
};

class CommandTransport final : public Transport {
 public:
  CommandTransport(const Device& device, Watcher watcher)
      : device_(device), watcher_(std::move(watcher)) {}

  Connection connect(const Inputs& inputs) override {
    // One plain word, which survives a prefix that joins and splits its arguments again.
    std::vector<std::string> command = std::get<CommandAccess>(device_.access).prefix;
    command.emplace_back("sh");
    return start_agent(std::make_unique<Subprocess>(command, device_.folder), device_, inputs,
                       watcher_);
  }

 private:
  const Device& device_;
  Watcher watcher_;
};

}  // namespace

std::unique_ptr<Transport> make_transport(const Device& device, const Watcher& watcher) {
  if (holds_alternative<SshAccess>(device.access)) return make_ssh_transport(device, watcher);
  if (holds_alternative<KubernetesAccess>(device.access))
    return make_kubernetes_transport(device, watcher);
  if (holds_alternative<CommandAccess>(device.access))
    return std::make_unique<CommandTransport>(device, watcher);
  return std::make_unique<LocalTransport>(device);
}

}  // namespace labbench
