#pragma once

#include <span>

#include "analysis/record.h"
#include "analysis/tables/table.h"

namespace labbench {

// `again[i]` is `originals[i]` on another day or machine.
Table reproduction_table(std::span<const RunRecord* const> originals,
                         std::span<const RunRecord* const> again);

}  // namespace labbench
