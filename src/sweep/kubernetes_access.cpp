#include <fmt/format.h>

#include "src/sweep/device.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

using yaml::Node;

// Plain numbers, of cores and of bytes, so that every spelling gives the same run id.
Fields read_resources(const Node& node) {
  Fields resources;
  if (const Node* cpu = node.find("cpu")) resources.set("cpu", cpu->read_with("cpu", read_cores));
  if (const Node* memory = node.find("memory"))
    resources.set("memory", memory->read_with("memory", read_bytes));
  return resources;
}

std::vector<Node> read_mappings(const Node* list, std::string_view what) {
  std::vector<Node> mappings;
  if (list == nullptr) return mappings;
  for (const Node* item : list->one_or_many()) {
    if (item->map(what).empty()) item->refuse(fmt::format("{} is empty", what));
    mappings.push_back(*item);
  }
  return mappings;
}

void read_new_pod(const Node& node, KubernetesAccess& access) {
  const Node* image = node.find("image");
  if (image == nullptr)
    node.refuse("kubernetes needs an `image` to create a pod from, or the name of a `pod`");
  access.image = image->scalar("image");
  access.limits = read_resources(node);
  if (const Node* gpus = node.find("gpus")) {
    access.limits.set("nvidia.com/gpu", gpus->read_with("gpus", [](std::string_view text) {
      return read_integer("gpus", text, 1, 64);
    }));
  }
  if (const Node* requests = node.find("requests")) {
    static_cast<void>(requests->map("requests"));
    requests->allow_only({"cpu", "memory"}, "in requests");
    access.requests = read_resources(*requests);
  }
  if (const Node* selector = node.find("node_selector")) {
    for (const auto& [key, value] : selector->map("node_selector")) {
      access.node_selector.set(key->text, value->scalar(key->text));
    }
  }
  access.tolerations = read_mappings(node.find("tolerations"), "a toleration");
  access.volumes = read_mappings(node.find("volumes"), "a volume");
  for (const Node& volume : access.volumes) {
    const Node* path = volume.find("mount_path");
    if (path == nullptr || !path->scalar("mount_path").starts_with('/')) {
      volume.refuse(
          "a volume needs an absolute `mount_path`, like "
          "{mount_path: /models, persistentVolumeClaim: {claimName: models}}");
    }
  }
}

}  // namespace

KubernetesAccess read_kubernetes_access(const Node& node, const std::filesystem::path& folder) {
  static_cast<void>(node.map("kubernetes"));
  KubernetesAccess access;
  if (node.find("pod") != nullptr) {
    node.allow_only({"pod", "container", "namespace", "context", "kubeconfig"},
                    "for a pod that exists");
  } else {
    node.allow_only({"image", "pod", "cpu", "memory", "gpus", "requests", "node_selector",
                     "tolerations", "volumes", "replicas", "namespace", "context", "kubeconfig"},
                    "for kubernetes");
    read_new_pod(node, access);
  }
  for (const auto& [key, name] : {std::pair{"context", &access.context},
                                  {"namespace", &access.name_space},
                                  {"pod", &access.pod},
                                  {"container", &access.container}}) {
    if (const Node* value = node.find(key)) *name = value->scalar(key);
  }
  if (const Node* file = node.find("kubeconfig")) {
    access.kubeconfig = absolute(folder / file->read_with("kubeconfig", read_path));
  }
  return access;
}

}  // namespace labbench
