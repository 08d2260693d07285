#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "src/campaign/agent_link.h"
#include "src/campaign/resume.h"

namespace labbench {

// One device's part of a plan.
struct DeviceShare {
  DeviceShare(const Plan& its_plan, const Device& its_device);

  // Asks the agent about every run.
  [[nodiscard]] DeviceState inspect(AgentLink& link) const;

  const Plan& plan;
  const Device& device;
  std::vector<const PlannedHeat*> heats;
  std::vector<std::size_t> runs;
  Inputs inputs;
};

// What the lanes of one device have in common.
struct DeviceWork : DeviceShare {
  DeviceWork(const Plan& its_plan, const Device& its_device, std::size_t its_number)
      : DeviceShare(its_plan, its_device), number(its_number), lanes_left(its_device.replicas) {}

  std::size_t number;
  // The first lane to connect works out what is left to do.
  std::mutex planning;
  std::optional<std::vector<HeatWork>> works;
  std::atomic<bool> offered = false;  // to the scheduler
  std::atomic<std::int64_t> lanes_left;
};

}  // namespace labbench
