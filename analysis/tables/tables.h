#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/entry.h"
#include "analysis/tables/table.h"

namespace labbench {

// The tables that can be asked for by name. `over_all_runs` is as for decode_fits.
std::vector<std::string> names_of_tables();
Table named_table(std::string_view name, std::span<const Entry> entries, bool over_all_runs);

Table roofline_table(std::span<const Entry> entries);
Table speedup_table(std::span<const Entry> entries);
Table parity_table(std::span<const Entry> entries);
Table energy_table(std::span<const Entry> entries);
Table scaling_table(std::span<const Entry> entries);
Table devices_table(std::span<const Entry> entries);
Table start_table(std::span<const Entry> entries);
Table command_table(std::span<const Entry> entries);
Table llama_table(std::span<const Entry> entries);
Table latency_table(std::span<const Entry> entries);
Table onnx_table(std::span<const Entry> entries);

// "DRAM", and "desk at 2 threads".
std::string roof_title(std::string name);
std::string roof_owner(const RunRecord& record);

// Every run with every metric, for programs.
Table export_table(std::span<const Entry> entries);

}  // namespace labbench
