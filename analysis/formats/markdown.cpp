#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string_view>

#include "analysis/formats/formats.h"
#include "analysis/formats/grid.h"

namespace labbench {
namespace {

std::string escape(const std::string& text) {
  constexpr std::string_view kSpecial = "\\`*_|~$&";
  std::string escaped;
  char previous = 0;
  for (const char letter : text) {
    // Brackets are harmless, and common in intervals, unless a link's target follows them.
    const bool opens_target = previous == ']' && (letter == '(' || letter == '[' || letter == ':');
    if (opens_target || kSpecial.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '<' ? "&lt;" : std::string(1, letter);
    previous = letter;
  }
  return escaped;
}

}  // namespace

std::string to_markdown(const Table& table) {
  Grid grid(table);
  grid.escape_with(escape);
  grid.align();
  std::vector<std::string> rule;
  for (std::size_t column = 0; column < grid.numeric.size(); ++column) {
    rule.push_back(std::string(grid.width(column) - 1, '-') + (grid.numeric[column] ? ':' : '-'));
  }
  grid.lines.insert(grid.lines.begin() + 1, rule);
  std::string text = grid.caption + "\n\n";
  for (const auto& line : grid.lines) text += fmt::format("| {} |\n", fmt::join(line, " | "));
  if (!grid.notes.empty()) text += '\n';
  for (const std::string& note : grid.notes) {
    // A note can start with a user's name for a device, which must not open a heading or a quote.
    text += fmt::format("- {}{}\n", note.find_first_of("#>+-") == 0 ? "\\" : "", note);
  }
  return text;
}

}  // namespace labbench
