#include "src/sweep/device.h"

#include <algorithm>
#include <array>

#include "src/sweep/names.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

using yaml::Node;

constexpr double kPodPendingS = 60;
constexpr double kCommandStartS = 120;

Fields read_variables(const Node& section) {
  if (section.map("env").size() > kMostNames) section.refuse("env can set 1000 variables at most");
  Fields variables;
  for (const auto& [key, value] : section.members) {
    if (key->text.empty() || key->text.find_first_of("= ") != std::string::npos) {
      key->refuse("this is not a variable's name; write `NAME: value`");
    }
    variables.set(key->text, value->scalar(key->text));
  }
  return variables;
}

void read_access(const Node& settings, Device& device) {
  const Node* ssh = settings.find("ssh");
  const Node* kubernetes = settings.find("kubernetes");
  const Node* command = settings.find("command");
  if (std::ranges::count(std::array{ssh, kubernetes, command}, nullptr) < 2) {
    settings.refuse("a device has only one of `ssh`, `kubernetes` and `command`");
  }
  if (ssh != nullptr) device.access = read_ssh_access(*ssh, device.folder);
  if (command != nullptr) {
    device.access = CommandAccess{command->words("command", "[srun, --partition, gpu]")};
    device.connect_timeout_s = kCommandStartS;
  }
  const Node* replicas = settings.find("replicas");
  if (kubernetes != nullptr) {
    device.access = read_kubernetes_access(*kubernetes, device.folder);
    device.connect_timeout_s = kPodPendingS;
    if (replicas == nullptr) replicas = kubernetes->find("replicas");
  }
  if (replicas == nullptr) return;
  if (kubernetes == nullptr || kubernetes->find("pod") != nullptr) {
    replicas->refuse(
        "replicas are pods that labbench creates; it needs `kubernetes: {image: ...}`");
  }
  device.replicas = replicas->read_with(
      "replicas", [](std::string_view text) { return read_integer("replicas", text, 1, 200); });
}

void read_duration(const Node& settings, const char* key, double& seconds) {
  if (const Node* node = settings.find(key)) {
    seconds = node->read_with(key, [&](std::string_view text) { return read_seconds(key, text); });
  }
}

void read_settings(const Node& settings, Device& device) {
  settings.allow_only({"ssh", "kubernetes", "command", "env", "workdir", "group", "agent",
                       "replicas", "connect_timeout", "dead_after", "reconnect_for"},
                      "for a device");
  read_access(settings, device);
  if (const Node* env = settings.find("env")) device.variables = read_variables(*env);
  if (const Node* workdir = settings.find("workdir")) device.workdir = workdir->scalar("workdir");
  if (const Node* group = settings.find("group")) {
    device.group = lower_case(
        group->read_with("group", [](std::string_view text) { return read_name("group", text); }));
  }
  if (const Node* agent = settings.find("agent")) {
    device.agent = agent->read_with("agent", [](std::string_view text) {
      return read_choice("agent", text, {"auto", "dynamic", "static"});
    });
  }
  read_duration(settings, "connect_timeout", device.connect_timeout_s);
  read_duration(settings, "reconnect_for", device.reconnect_for_s);
  read_duration(settings, "dead_after", device.dead_after_s);
  if (device.dead_after_s < 1 || device.dead_after_s > 60) {
    settings.find("dead_after")->refuse("dead_after must be from 1s to 60s");
  }
}

}  // namespace

std::optional<Fields> Device::limits() const {
  const auto* kubernetes = std::get_if<KubernetesAccess>(&access);
  if (kubernetes == nullptr || kubernetes->limits.size() == 0) return std::nullopt;
  return kubernetes->limits;
}

std::vector<Device> read_devices(const Node& root, const std::filesystem::path& folder) {
  Device usual{"local", folder};
  read_duration(root, "reconnect_for", usual.reconnect_for_s);
  const Node* section = root.find("devices");
  if (section == nullptr) return {usual};
  std::vector<Device> devices;
  for (const auto& [name, settings] : read_named_entries(*section, "device", {})) {
    devices.emplace_back(usual).name = name;
    read_settings(*settings, devices.back());
  }
  if (devices.empty()) section->refuse("devices is empty; name one, like `desk: {}`, or remove it");
  return devices;
}

}  // namespace labbench
