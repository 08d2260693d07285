#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/protocol/failure.h"
#include "src/sweep/device.h"

// What labbench sends to a cluster, and what it makes of the answers.
namespace labbench {

// In JSON. `owner` is the value of the label labbench/owner.
std::string pod_manifest(const KubernetesAccess& access, const std::string& name,
                         const std::string& owner);

struct PodState {
  bool running = false;
  bool gone = false;
  std::optional<std::string> node;
  std::optional<std::string> unscheduled;  // why it is Pending with no node
  std::optional<Failure> trouble;          // why it will not run, or runs no more
};

// From `kubectl get pod -o json`, which prints nothing for a pod that is gone. The container is
// the first unless one is named.
PodState read_pod_state(std::string_view json, const std::optional<std::string>& container);

}  // namespace labbench
