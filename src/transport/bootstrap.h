#pragma once

#include <memory>
#include <optional>
#include <string>

#include "src/transport/transport.h"

namespace labbench {

// In a pod that labbench created. The pod ends unless this file keeps being made anew.
inline constexpr std::string_view kPodFolder = "/labbench";
inline constexpr std::string_view kPodLease = "/labbench/lease";

// Turns a stream to `sh` into one to an agent: finds a folder and an agent that work there, sends
// what is not cached yet, and verifies every file's hash before it is used.
Connection start_agent(std::unique_ptr<DeviceStream> shell, const Device& device,
                       const Inputs& inputs, const Watcher& watcher, bool in_own_pod = false);

}  // namespace labbench
