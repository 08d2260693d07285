#include "src/cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "agent/protocol/descriptor.h"
#include "analysis/formats/formats.h"
#include "src/report/plots.h"
#include "src/report/tables.h"

namespace labbench::cli {
namespace {

struct Format {
  std::string_view name;
  std::string (*write)(const Table&);
};

constexpr std::array<Format, 7> kFormats{{{"text", to_plain_text},
                                          {"markdown", to_markdown},
                                          {"latex", to_latex},
                                          {"html", to_html},
                                          {"csv", to_csv},
                                          {"json", to_json},
                                          {"jsonl", to_json_lines}}};

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names(kFormats.size());
  std::ranges::transform(kFormats, names.begin(), &Format::name);
  return names;
}

void print_table(const Arguments& arguments, std::span<const Entry> entries) {
  const ReportItem& item = arguments.item;
  const std::string& format = arguments.format;
  if (format == "html") {
    const bool is_whole =
        item.table == "main" && item.rows.empty() && item.columns.empty() && item.metric.empty();
    return print(html_page(make_tables(item, entries, Reader::browser),
                           is_whole ? pictures_of(item, entries) : std::vector<Picture>()));
  }
  const std::vector<Table> tables =
      make_tables(item, entries, is_for_programs(format) ? Reader::program : Reader::person);
  for (const Table& table : tables) {
    if (&table != &tables.front()) print("\n");
    print(table, format);
  }
}

bool is_for_programs(const std::string& format) {
  return format.starts_with("json") || format == "csv";
}

void print(const Table& table, const std::string& format) {
  print(std::ranges::find(kFormats, format, &Format::name)->write(table));
}

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw_errno("cannot write to standard output");
}

}  // namespace labbench::cli
