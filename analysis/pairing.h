#pragma once

#include <cstdint>
#include <optional>
#include <span>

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

// Which of `vendors` the run gains least on, of those that it took turns with; or else the first.
// Only kernels for its own kind of processor count, if there are any.
std::size_t fastest_vendor(const RunRecord& run, std::span<const RunRecord* const> vendors);
// For a run whose `vendors` were not all in the race: what a reader should know.
std::optional<std::string> absent_vendors(const RunRecord& run,
                                          std::span<const RunRecord* const> vendors);

// After how many calls the run's extra preparation has been saved again. Empty unless the interval
// shows that the run is faster.
std::optional<std::int64_t> break_even_calls(const Pair& pair);

}  // namespace labbench
