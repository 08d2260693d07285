#include "analysis/formats/grid.h"

#include <algorithm>
#include <map>

#include "analysis/formats/formats.h"

namespace labbench {
namespace {

// a to z, then aa.
std::string letters(std::size_t number) {
  std::string text;
  for (++number; number > 0; number = (number - 1) / 26) {
    text.insert(text.begin(), static_cast<char>('a' + (number - 1) % 26));
  }
  return text;
}

std::vector<std::string> remarks_on(const Row& row) {
  std::vector<std::string> remarks = row.warnings;
  if (row.fields.has("detail")) {
    const Fields& fields = row.fields;
    remarks.push_back(fields.text(fields.has("reason") ? "reason" : "status") + ": " +
                      fields.text("detail"));
  }
  return remarks;
}

std::size_t characters_in(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; }, ' ');
  return text;
}

Grid::Grid(const Table& table) : caption(table.caption), lines(table.rows.size() + 1) {
  for (auto& line : lines) line.reserve(table.columns.size() + 1);
  for (const Column& column : table.columns) {
    numeric.push_back(column.numeric);
    lines[0].push_back(column.header);
  }
  lines[0].emplace_back("notes");
  std::map<std::string, std::string> marks;
  for (std::size_t at = 0; at < table.rows.size(); ++at) {
    std::vector<std::string>& line = lines[at + 1];
    for (const Column& column : table.columns) line.push_back(column.cell(table.rows[at].fields));
    std::string& cell = line.emplace_back();
    for (const std::string& remark : remarks_on(table.rows[at])) {
      const auto [mark, is_new] = marks.emplace(remark, letters(marks.size()));
      if (is_new) notes.push_back(mark->second + ": " + remark);
      cell += (cell.empty() ? "" : ",") + mark->second;
    }
  }
  if (marks.empty()) {
    for (auto& line : lines) line.pop_back();
  } else {
    numeric.push_back(false);
  }
  notes.insert(notes.end(), table.notes.begin(), table.notes.end());
  escape_with([](const std::string& text) { return printable(text); });
}

void Grid::escape_with(std::string (*escape)(const std::string&)) {
  caption = escape(caption);
  for (auto& line : lines) std::ranges::transform(line, line.begin(), escape);
  std::ranges::transform(notes, notes.begin(), escape);
}

void Grid::align() {
  for (std::size_t column = 0; column < numeric.size(); ++column) {
    std::size_t width = 3;  // a Markdown rule needs that
    for (const auto& line : lines) width = std::max(width, characters_in(line[column]));
    for (auto& line : lines) {
      std::string& cell = line[column];
      cell.insert(numeric[column] ? 0 : cell.size(), width - characters_in(cell), ' ');
    }
  }
}

std::size_t Grid::width(std::size_t column) const { return characters_in(lines[0][column]); }

}  // namespace labbench
