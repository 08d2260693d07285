#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "agent/protocol/messages.h"
#include "analysis/record.h"
#include "src/sweep/plan.h"

namespace labbench {

// What is stored for each of a plan's runs.
using Records = std::vector<std::optional<RunRecord>>;

struct ResumeOptions {
  bool retry_failed = false;
  bool refresh = false;  // measure again what was measured in another environment
  bool fresh = false;    // move the selected runs' records aside first
};

// What is left to do in a heat.
struct HeatWork {
  std::vector<std::size_t> refused;     // get a record of the agent's finding
  std::vector<std::size_t> measured;    // get a new record
  std::vector<std::size_t> companions;  // keep theirs, and take turns again to complete a pair

  [[nodiscard]] std::vector<std::size_t> contestants() const;
};

// What a device's agent says today.
struct DeviceState {
  Environment environment;
  std::map<std::size_t, Finding> findings;
};

// Whether the record was made in an environment whose times cannot be compared with today's.
bool has_moved(const RunRecord& record, const DeviceState& device);
// Whether there is a record, and one that is not tried again unasked.
bool is_final(const std::optional<RunRecord>& record);

// Decides that for each of one device's heats.
std::vector<HeatWork> remaining_work(const Plan& plan, const std::vector<const PlannedHeat*>& heats,
                                     const Records& records, const DeviceState& device,
                                     ResumeOptions options);

}  // namespace labbench
