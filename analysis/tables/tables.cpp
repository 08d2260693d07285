#include "analysis/tables/tables.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "analysis/tables/decode_table.h"

namespace labbench {
namespace {

// It is made from one of the two.
struct NamedTable {
  std::string_view name;
  Table (*of_entries)(std::span<const Entry>) = nullptr;
  Table (*of_fits)(std::span<const DecodeFit>) = nullptr;
};

constexpr auto kTables = std::to_array<NamedTable>({
    {"roofline", roofline_table},
    {"speedup", speedup_table},
    {"parity", parity_table},
    {"scaling", scaling_table},
    {"energy", energy_table},
    {"start", start_table},
    {"command", command_table},
    {"llama.cpp", llama_table},
    {"latency", latency_table},
    {"onnxruntime", onnx_table},
    {"decode", nullptr, decode_table},
    {"decode-runs", nullptr, decode_runs_table},
    {"devices", devices_table},
});

}  // namespace

std::vector<std::string> names_of_tables() {
  std::vector<std::string> names(kTables.size());
  std::ranges::transform(kTables, names.begin(), &NamedTable::name);
  return names;
}

Table named_table(std::string_view name, std::span<const Entry> entries, bool over_all_runs) {
  const auto* table = std::ranges::find(kTables, name, &NamedTable::name);
  if (table == kTables.end()) throw std::invalid_argument("there is no table " + std::string(name));
  return table->of_entries != nullptr ? table->of_entries(entries)
                                      : table->of_fits(decode_fits(entries, over_all_runs));
}

}  // namespace labbench
