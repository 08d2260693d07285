#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/tables/tables.h"
#include "src/cli/commands.h"

namespace labbench::cli {

std::vector<std::string> format_names();

// The tables that the arguments ask for.
void print_table(const Arguments& arguments, std::span<const Entry> entries);

bool is_for_programs(const std::string& format);

// To standard output. Throws if that fails, so that a cut-off table never passes for a whole one.
void print(const Table& table, const std::string& format);
void print(std::string_view text);

}  // namespace labbench::cli
