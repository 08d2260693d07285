#pragma once

#include <span>
#include <string>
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
  bool is_missing = false;  // it is planned, and its record only stands in for one
  bool is_context = false;  // it was not selected, and is only there to be compared with
};

inline std::string_view status_of(const Entry& entry) {
  return entry.is_missing ? "missing" : name_of(entry.record->status);
}

template <class Test>
std::vector<Entry> entries_where(std::span<const Entry> entries, const Test& belongs) {
  std::vector<Entry> found;
  for (const Entry& entry : entries) {
    if (belongs(*entry.record)) found.push_back(entry);
  }
  return found;
}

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
