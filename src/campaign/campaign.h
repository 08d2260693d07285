#pragma once

#include "src/campaign/resume.h"
#include "src/sweep/plan.h"

namespace labbench {

class Board;

struct CampaignResult {
  Records records;  // only for the runs in the plan's heats
  bool left_work_undone = false;
};

// Measures what the plan's heats still lack, on all devices at once. Throws Interrupted, or if the
// folder cannot be written.
CampaignResult run_campaign(const Plan& plan, ResumeOptions options, Board* board = nullptr);

}  // namespace labbench
