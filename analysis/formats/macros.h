#pragma once

#include <span>
#include <string>

#include "analysis/tables/table.h"

namespace labbench {

// A figure to quote in prose.
struct Macro {
  std::string name;  // letters only
  std::string metric;
  Row row;  // which has that metric
};

// \NAME with its unit, and \NAMELo and \NAMEHi if it has an interval. Comments give the runs.
std::string to_latex_macros(std::span<const Macro> macros);
// A row for each, with its runs and its value at full precision.
Table ledger_of(std::span<const Macro> macros);

// "time_s, csr, batch 8" gives TimeSCsrBatchEight.
std::string macro_name(const std::string& words);

}  // namespace labbench
