#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/failure.h"
#include "agent/protocol/run_spec.h"
#include "analysis/tables/table.h"

// What tells runs apart, and how to name them by it.
namespace labbench {

// The id, and then what tells runs apart: device, workload, parameters, labels and repeat.
Fields identity_of(const RunSpec& spec);

// Empty if there is no such field.
std::string text_of(const Fields& fields, std::string_view name);
// Equal for rows that agree in those fields.
std::string key_of(const Fields& fields, std::span<const std::string> names);
// "csr, batch 8"
std::string title_of(const Fields& fields, std::span<const std::string> names);
// Whether rows that agree in `by` always agree in `name`.
bool is_determined(std::span<const Row> rows, const std::string& name,
                   std::span<const std::string> by);
// Of rows made by row_of: `environment` and `build`, if runs of one name differ in them.
std::vector<std::string> hidden_differences(std::span<const Row> rows);
// The identity fields that vary among such rows, and then those.
std::vector<std::string> varying_fields(std::span<const Row> rows);
// Of those, the ones that name a run, and each other one that they do not settle.
std::vector<std::string> telling_fields(std::span<const Row> rows);

Column identity_column(const std::string& name, bool numeric);

// As a user would write it: "87%", "2 s".
std::string parameter_text(std::string_view name, const Value& value);

// For messages, such as "local gemm, 7168x2048, batch 1, threads 1, dense/csr".
std::string short_title(std::span<const RunSpec* const> specs);
// Which run, and what happened to it.
std::string trouble_text(const RunSpec& spec, const Failure& failure);

// Starts the table's columns with each of `specs`' identity fields that varies, and ends its
// caption with the others.
void add_identity_columns(Table& table, std::span<const RunSpec* const> specs);

}  // namespace labbench
