#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent/protocol/fields.h"
#include "src/sweep/yaml_tree.h"

namespace labbench {

struct LocalAccess {};

// What is absent comes from the SSH configuration. Paths are ready to open.
struct SshAccess {
  std::string host;
  std::optional<std::string> user;
  std::optional<int> port;
  std::optional<std::string> identity_file;
  std::optional<std::string> known_hosts;
  std::optional<std::string> config;
  std::vector<std::string> jumps;  // [user@]host[:port], from the first hop on
};

struct KubernetesAccess {
  std::optional<std::string> kubeconfig;
  std::optional<std::string> context;
  std::optional<std::string> name_space;

  // Either a pod that exists,
  std::optional<std::string> pod;
  std::optional<std::string> container;

  // or one to create. Resources have Kubernetes' own names.
  std::string image;
  Fields limits;
  Fields requests;
  Fields node_selector;
  std::vector<yaml::Node> tolerations;
  std::vector<yaml::Node> volumes;  // each with a `mount_path`
};

struct CommandAccess {
  std::vector<std::string> prefix;
};

struct Device {
  std::string name;
  std::filesystem::path folder;  // the sweep file's, which relative paths start from
  std::variant<LocalAccess, SshAccess, KubernetesAccess, CommandAccess> access;
  std::string agent = "auto";
  Fields variables;
  std::optional<std::string> workdir;
  std::optional<std::string> group;
  std::int64_t replicas = 1;
  double connect_timeout_s = 10;
  double dead_after_s = 15;
  double reconnect_for_s = 600;

  // Those that enter the ids of its runs.
  [[nodiscard]] std::optional<Fields> limits() const;
};

// From a sweep file's top level.
std::vector<Device> read_devices(const yaml::Node& root, const std::filesystem::path& folder);

SshAccess read_ssh_access(const yaml::Node& node, const std::filesystem::path& folder);
KubernetesAccess read_kubernetes_access(const yaml::Node& node,
                                        const std::filesystem::path& folder);

}  // namespace labbench
