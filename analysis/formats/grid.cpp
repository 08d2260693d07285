#include "analysis/formats/grid.h"

#include <algorithm>
#include <map>

#include "analysis/formats/formats.h"
#include "analysis/tables/cells.h"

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

}  // namespace

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; }, ' ');
  // The controls U+0080 to U+009F, which some terminals obey too.
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    if (text[at] == '\xC2' && (text[at + 1] & 0xE0) == 0x80) text.replace(at, 2, "  ");
  }
  return text;
}

std::size_t characters_in(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

Grid::Grid(const Table& table, bool keeps_marks_apart)
    : caption(table.caption), lines(table.rows.size() + 1) {
  for (auto& line : lines) line.reserve(table.columns.size() + 1);
  for (const Column& column : table.columns) {
    numeric.push_back(column.numeric);
    lines[0].push_back(column.header);
  }
  lines[0].emplace_back("notes");
  std::map<std::string, std::string> known;
  const auto letters_for = [&](const std::vector<std::string>& remarks) {
    std::string all;
    for (const std::string& remark : remarks) {
      const auto [mark, is_new] = known.try_emplace(remark, letters(known.size()));
      if (is_new) notes.push_back(mark->second + ": " + remark);
      all += (all.empty() ? "" : ",") + mark->second;
    }
    return all;
  };
  bool has_row_notes = false;
  for (std::size_t at = 0; at < table.rows.size(); ++at) {
    const Row& row = table.rows[at];
    std::vector<std::string>& line = lines[at + 1];
    for (const Column& column : table.columns) {
      line.push_back(column.cell(row.fields));
      const auto found = row.marks.find(column.field);
      if (found == row.marks.end()) continue;
      const Mark mark{found->second.is_best, letters_for(found->second.remarks)};
      if (keeps_marks_apart) marks[{at + 1, line.size() - 1}] = mark;
      if (!keeps_marks_apart && !mark.letters.empty())
        line.back().insert(0, "(" + mark.letters + ") ");
    }
    has_row_notes |= !line.emplace_back(letters_for(remarks_on(row))).empty();
  }
  if (std::ranges::any_of(marks, [](const auto& entry) { return entry.second.is_best; }))
    notes.emplace_back("bold: its 95% interval is clear of those of all its rivals");
  if (!has_row_notes) {
    for (auto& line : lines) line.pop_back();
  } else {
    numeric.push_back(false);
  }
  notes.insert(notes.end(), table.notes.begin(), table.notes.end());
  escape_with([](const std::string& text) { return printable(text); });
}

Grid::Mark Grid::mark_at(std::size_t line, std::size_t column) const {
  const auto found = marks.find({line, column});
  return found == marks.end() ? Mark() : found->second;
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
