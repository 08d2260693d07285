#pragma once

#include <optional>
#include <vector>

#include "src/campaign/agent_link.h"
#include "src/campaign/progress.h"
#include "src/campaign/resume.h"
#include "src/campaign/store.h"

namespace labbench {

// What the devices of a campaign have in common.
struct CampaignState {
  const Plan& plan;
  Store& store;
  Records& records;
  Progress& progress;
};

// One device's part of a campaign.
class DeviceCampaign {
 public:
  // Asks the agent what it can run, and works out what is left to do. Throws LinkLost.
  DeviceCampaign(const CampaignState& campaign, const Device& device, ResumeOptions options);

  // Measures and stores that. A lost link costs its heat, and a new agent takes the next.
  void run();

 private:
  AgentLink& link();
  void name_environment_changes(const std::vector<const PlannedHeat*>& heats);
  void run_heat(const HeatWork& work, std::vector<StoredRecord>& changed);
  StoredRecord start_record(std::size_t run, std::optional<Measurement> measurement,
                            const std::optional<Failure>& failure);
  StoredRecord extend_record(std::size_t run, Measurement measurement);
  [[nodiscard]] std::optional<Roof> roof_for(std::size_t run) const;

  CampaignState campaign_;
  const Device& device_;
  std::optional<AgentLink> link_;
  DeviceState state_;
  std::vector<HeatWork> works_;
};

}  // namespace labbench
