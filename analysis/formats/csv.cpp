#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

#include "analysis/formats/formats.h"

namespace labbench {
namespace {

std::string quote(std::string_view text) {
  // A spreadsheet would run such a cell as a formula.
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

// Every name that some row has, each after the one that it follows there.
std::vector<std::string> column_names(const Table& table) {
  std::vector<std::string> names;
  for (const Row& row : table.rows) {
    auto last = names.begin();
    for (const auto& [name, value] : row.fields) {
      const auto found = std::ranges::find(names, name);
      last = std::next(found == names.end() ? names.insert(last, name) : found);
    }
  }
  if (table.of_records) {
    std::erase_if(names, [](const auto& name) { return name == "reason" || name == "detail"; });
    names.insert(names.end(), {"reason", "detail"});
  }
  return names;
}

}  // namespace

std::string to_csv(const Table& table) {
  const std::vector<std::string> names = column_names(table);
  std::string text;
  std::vector<std::string> cells(names.size());
  const auto add_line = [&](std::string_view warnings) {
    text += fmt::format("{}", fmt::join(cells, ","));
    text += table.of_records ? "," + quote(warnings) + "\n" : "\n";
  };
  std::ranges::transform(names, cells.begin(), quote);
  add_line("warnings");
  for (const Row& row : table.rows) {
    std::ranges::transform(names, cells.begin(), [&](const std::string& name) {
      const Value* value = row.fields.find(name);
      if (const auto* string = std::get_if<std::string>(value)) return quote(*string);
      return value == nullptr ? std::string() : to_text(*value);
    });
    add_line(fmt::format("{}", fmt::join(row.warnings, " | ")));
  }
  return text;
}

}  // namespace labbench
