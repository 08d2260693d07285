#pragma once

#include <cstdint>
#include <optional>

#include "analysis/record.h"
#include "analysis/statistics.h"

namespace labbench {

struct Pair {
  const Measurement* run;
  const Measurement* baseline;
};

// The first heat in which both were measured. Times from different heats are never compared.
std::optional<Pair> shared_heat(const RunRecord& run, const RunRecord& baseline);

// If they have none: how one of these two `ok` runs failed when they did meet.
std::optional<Failure> failed_meeting(const RunRecord& run, const RunRecord& baseline);

// For a message about two `ok` runs that have none.
std::string why_no_shared_heat(const RunRecord& run, const RunRecord& baseline);

Estimate speedup(const Pair& pair);

// After how many calls the run's extra preparation has been saved again. Empty unless the interval
// shows that the run is faster.
std::optional<std::int64_t> break_even_calls(const Pair& pair);

}  // namespace labbench
