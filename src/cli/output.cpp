#include "src/cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "agent/protocol/descriptor.h"
#include "analysis/formats/formats.h"
#include "analysis/tables/decode_table.h"

namespace labbench::cli {
namespace {

template <class Function>
struct Named {
  std::string_view name;
  Function* function;
};

using MakeTable = Table(std::span<const Entry>);
constexpr std::array<Named<MakeTable>, 12> kTables{{{"main", nullptr},
                                                    {"roofline", roofline_table},
                                                    {"speedup", speedup_table},
                                                    {"parity", parity_table},
                                                    {"energy", energy_table},
                                                    {"start", start_table},
                                                    {"command", command_table},
                                                    {"llama.cpp", llama_table},
                                                    {"latency", latency_table},
                                                    {"onnxruntime", onnx_table},
                                                    {"decode", nullptr},
                                                    {"decode-runs", nullptr}}};

using Format = std::string(const Table&);
constexpr std::array<Named<Format>, 6> kFormats{{{"text", to_plain_text},
                                                 {"markdown", to_markdown},
                                                 {"latex", to_latex},
                                                 {"csv", to_csv},
                                                 {"json", to_json},
                                                 {"jsonl", to_json_lines}}};

std::vector<std::string> names_in(const auto& list) {
  std::vector<std::string> names(list.size());
  std::ranges::transform(list, names.begin(), [](const auto& item) { return item.name; });
  return names;
}

auto* function_named(const auto& list, const std::string& name) {
  return std::ranges::find(list, name, [](const auto& item) { return item.name; })->function;
}

}  // namespace

std::vector<std::string> table_names() { return names_in(kTables); }
std::vector<std::string> format_names() { return names_in(kFormats); }

void print_table(const Arguments& arguments, std::span<const Entry> entries) {
  const std::string& name = arguments.table;
  const std::string& format = arguments.format;
  if (name.starts_with("decode")) {
    const std::vector<DecodeFit> fits = decode_fits(entries, arguments.fit == "all");
    return print(name == "decode" ? decode_table(fits) : decode_runs_table(fits), format);
  }
  if (name != "main") return print(function_named(kTables, name)(entries), format);
  std::vector<Table> tables{roofline_table(entries), command_table(entries), llama_table(entries),
                            latency_table(entries), onnx_table(entries)};
  if (!is_for_programs(format)) {
    const auto those = [&](bool (*belongs)(const RunRecord&)) {
      std::vector<Entry> found;
      std::ranges::copy_if(entries, std::back_inserter(found),
                           [&](const Entry& entry) { return belongs(*entry.record); });
      return found;
    };
    tables.push_back(
        energy_table(those([](const RunRecord& it) { return it.metrics.has("energy_j"); })));
    tables.push_back(start_table(those(
        [](const RunRecord& it) { return !it.spec.command && it.spec.parameters.has("start"); })));
  }
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  if (tables.empty()) return print(roofline_table(entries), format);
  while (is_for_programs(format) && tables.size() > 1) {
    std::ranges::move(tables[1].rows, std::back_inserter(tables.front().rows));
    tables.erase(tables.begin() + 1);
  }
  for (const Table& table : tables) {
    if (&table != &tables.front()) write_all(STDOUT_FILENO, "\n");
    print(table, format);
  }
}

bool is_for_programs(const std::string& format) {
  return format.starts_with("json") || format == "csv";
}

void print(const Table& table, const std::string& format) {
  if (!write_all(STDOUT_FILENO, function_named(kFormats, format)(table))) {
    throw_errno("cannot write to standard output");
  }
}

}  // namespace labbench::cli
