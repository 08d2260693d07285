#pragma once

#include "src/campaign/resume.h"
#include "src/sweep/plan.h"

namespace labbench {

struct CampaignOptions {
  ResumeOptions resume;
  bool fresh = false;  // move the records of the plan's heats aside first
};

struct CampaignResult {
  Records records;  // only for the runs in the plan's heats
  bool reached_all_devices = true;
};

// Measures what the plan's heats still lack. Throws Interrupted, or if the folder cannot be
// written.
CampaignResult run_campaign(const Plan& plan, const CampaignOptions& options);

}  // namespace labbench
