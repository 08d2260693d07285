#pragma once

#include "analysis/decode_fit.h"
#include "analysis/tables/table.h"

namespace labbench {

// A row for each fit, and a row for each of their points.
Table decode_table(std::span<const DecodeFit> fits);
Table decode_runs_table(std::span<const DecodeFit> fits);

}  // namespace labbench
