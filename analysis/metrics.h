#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/record.h"
#include "analysis/statistics.h"

namespace labbench {

// Sets the record's check, metrics, absent and warnings from its raw data, and from nothing else.
void derive_metrics(RunRecord& record);

// What a reader of this successful measurement's figures should know.
std::vector<std::string> measurement_warnings(const RunRecord& record,
                                              const Measurement& measurement);

// Sets <stem><unit>, and <stem>_lo<unit> and <stem>_hi<unit> if there is an interval.
void set_estimate(Fields& fields, std::string_view stem, std::string_view unit,
                  const Estimate& estimate);

}  // namespace labbench
