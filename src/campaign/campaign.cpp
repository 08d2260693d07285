#include "src/campaign/campaign.h"

#include <deque>

#include "src/campaign/interrupt.h"
#include "src/campaign/lane.h"

namespace labbench {

CampaignResult run_campaign(const Plan& plan, ResumeOptions options, Board* board) {
  Progress progress(board);
  Ledger ledger(plan, progress, board);
  Scheduler scheduler({});
  CampaignState campaign{options, ledger, scheduler, progress, board};
  std::deque<DeviceWork> devices;
  std::deque<Lane> lanes;
  for (const Device& device : plan.devices) {
    DeviceWork& work = devices.emplace_back(plan, device, devices.size());
    for (int replica = 0; replica < device.replicas && !work.runs.empty(); ++replica) {
      lanes.emplace_back(campaign, work);
    }
  }
  run_together(lanes.size(), [&](std::size_t lane) { lanes[lane].run(); });
  return {ledger.close(), campaign.left_work_undone};
}

}  // namespace labbench
