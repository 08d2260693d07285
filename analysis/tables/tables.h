#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/record.h"
#include "analysis/tables/table.h"

namespace labbench {

// A run to show, and those of its baselines that have a record. They need not be shown themselves.
struct Entry {
  const RunRecord* record;
  std::vector<const RunRecord*> baselines;
  bool is_baseline = false;
};

Table roofline_table(std::span<const Entry> entries);
Table speedup_table(std::span<const Entry> entries);
Table parity_table(std::span<const Entry> entries);
Table command_table(std::span<const Entry> entries);

// Every run with every metric, for programs.
Table export_table(std::span<const Entry> entries);

}  // namespace labbench
