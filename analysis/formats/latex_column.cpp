#include "analysis/formats/latex_column.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "agent/protocol/text.h"
#include "analysis/formats/formats.h"

namespace labbench {
namespace {

// Longer text is wrapped.
constexpr std::size_t kLongestText = 18;

// A share's sign goes to the header, so that its digits can be aligned.
void move_percent_signs(Grid& grid, std::size_t column) {
  bool has_any = false;
  for (auto& line : std::span(grid.lines).subspan(1)) {
    if (!line[column].ends_with('%')) continue;
    line[column].pop_back();
    has_any = true;
  }
  if (has_any) grid.lines[0][column] += " (%)";
}

// In as many lines as keep it near the width of its cells.
void set_header(Grid& grid, std::size_t column, std::size_t width, ColumnLayout& layout) {
  std::vector<std::string> lines{""};
  const std::string header = grid.lines[0][column];
  for (const std::string_view word : split(header, ' ')) {
    const bool fits = characters_in(lines.back()) + word.size() < std::max<std::size_t>(width, 8);
    if (!lines.back().empty() && !fits) lines.emplace_back();
    if (!lines.back().empty()) lines.back() += ' ';
    for (const char letter : word) {
      if (characters_in(lines.back()) >= std::max(width, kLongestText) && (letter & 0xC0) != 0x80)
        lines.emplace_back();
      lines.back() += letter;
    }
  }
  for (std::string& line : lines) {
    width = std::max(width, characters_in(line));
    line = latex_text(line);
  }
  grid.lines[0][column] =
      lines.size() == 1 ? "{" + lines.front() + "}"
                        : fmt::format("{{\\begin{{tabular}}[b]{{@{{}}c@{{}}}}{}\\end{{tabular}}}}",
                                      fmt::join(lines, "\\\\"));
  layout.header_lines = lines.size();
  layout.points = static_cast<double>(width) * kPointsALetter + kPointsBetween;
}

}  // namespace

ColumnLayout set_latex_column(Grid& grid, std::size_t column) {
  static const RE2 kNumber(R"((-?)(\d+)(?:\.(\d+))?)");
  if (grid.numeric[column]) move_percent_signs(grid, column);
  std::size_t widest = 0;
  std::size_t whole = 0;
  std::size_t decimals = 0;
  std::size_t letters = 0;
  bool has_sign = false;
  std::vector<bool> is_number(grid.lines.size());
  for (std::size_t line = 1; line < grid.lines.size(); ++line) {
    std::array<std::string, 3> parts;
    const std::string& cell = grid.lines[line][column];
    is_number[line] =
        grid.numeric[column] && RE2::FullMatch(cell, kNumber, parts.data(), &parts[1], &parts[2]);
    has_sign = has_sign || !parts[0].empty();
    whole = std::max(whole, parts[1].size());
    decimals = std::max(decimals, parts[2].size());
    letters = std::max(letters, grid.mark_at(line, column).letters.size());
    widest = std::max(widest, characters_in(cell));
  }
  widest = std::max(widest, whole + decimals + 1) + letters;
  const bool wraps = !grid.numeric[column] && widest > kLongestText;
  ColumnLayout layout{.row_lines = wraps ? 2 + widest / kLongestText : 1};
  for (std::size_t line = 1; line < grid.lines.size(); ++line) {
    std::string& cell = grid.lines[line][column];
    const Grid::Mark mark = grid.mark_at(line, column);
    const std::string raised =
        mark.letters.empty() ? "" : "\\textsuperscript{" + mark.letters + "}";
    cell = is_number[line] ? (mark.is_best ? "\\bfseries " : "") + cell +
                                 (raised.empty() ? "" : "{" + raised + "}")
                           : fmt::format(fmt::runtime(whole > 0 ? "{{{}{}}}" : "{}{}"),
                                         cell == "-" ? "--" : latex_text(cell), raised);
  }
  set_header(grid, column, wraps ? kLongestText : widest, layout);
  layout.type = grid.numeric[column] ? "r" : "l";
  if (wraps)
    layout.type = fmt::format(">{{\\raggedright\\arraybackslash}}p{{{}em}}", kLongestText / 2);
  if (whole > 0) {
    // A wide letter leaves room for any, even in bold.
    layout.type =
        fmt::format("S[table-format={}{}.{}{}]", has_sign ? "-" : "", whole, decimals,
                    letters == 0 ? "" : "{\\textsuperscript{" + std::string(letters, 'w') + "}}");
  }
  return layout;
}

}  // namespace labbench
