#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "analysis/tables/tables.h"

// What all tables of runs have in common.
namespace labbench {

// The id, and then what tells runs apart: device, workload, parameters, labels and repeat.
Fields identity_of(const RunSpec& spec);

// The identity and the status, the warnings, and those of `metrics` that the record has.
Row row_of(const RunRecord& record, std::initializer_list<std::string_view> metrics);

// As a user would write it: "87%", "2 s".
std::string parameter_text(std::string_view name, const Value& value);

// For messages, such as "local gemm, 7168x2048, batch 1, threads 1, dense/csr".
std::string short_title(std::span<const RunSpec* const> specs);
// Which run, and what happened to it.
std::string trouble_text(const RunSpec& spec, const Failure& failure);

// Starts the table's columns with each of `specs`' identity fields that varies, and ends its
// caption with the others.
void add_identity_columns(Table& table, std::span<const RunSpec* const> specs);

// That, for a table whose rows are of these records; and a note on each machine. Rows of one device
// that were measured in different environments get a column that tells them apart.
void describe_runs(Table& table, std::span<const RunRecord* const> records);

}  // namespace labbench
