#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "analysis/tables/identity.h"
#include "analysis/tables/tables.h"

// What all tables of runs have in common.
namespace labbench {

// The identity and the status, the warnings, and those of `metrics` that the record has.
Row row_of(const RunRecord& record, std::initializer_list<std::string_view> metrics);

// For a table whose rows are of these records: their identity, and a note on each machine. Rows of
// one device that were measured in different environments or with different builds get a column
// that tells them apart.
void describe_runs(Table& table, std::span<const RunRecord* const> records);

// A row for each, with every metric. The only columns are those of describe_runs.
Table metrics_table(std::span<const Entry> entries, std::string caption);

}  // namespace labbench
