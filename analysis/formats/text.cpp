#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/formats/formats.h"
#include "analysis/formats/grid.h"

namespace labbench {

std::string to_plain_text(const Table& table) {
  Grid grid(table);
  grid.align();
  std::vector<std::string> rule;
  for (std::size_t column = 0; column < grid.numeric.size(); ++column) {
    rule.emplace_back(grid.width(column), '-');
  }
  grid.lines.insert(grid.lines.begin() + 1, rule);
  std::string text = grid.caption + "\n\n";
  for (const auto& line : grid.lines) {
    text += fmt::format("{}", fmt::join(line, "  "));
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  if (!grid.notes.empty()) text += fmt::format("\n{}\n", fmt::join(grid.notes, "\n"));
  return text;
}

}  // namespace labbench
