#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/tables/table.h"

namespace labbench {

// A table as people see it, in printable text. A row's failure and warnings are letters in a last
// column, explained in the notes.
struct Grid {
  struct Mark {
    bool is_best = false;
    std::string letters;
  };

  // A format that cannot set marks apart gets a cell's letters in front of its text.
  explicit Grid(const Table& table, bool keeps_marks_apart = false);

  [[nodiscard]] Mark mark_at(std::size_t line, std::size_t column) const;

  // Applies `escape` to all text.
  void escape_with(std::string (*escape)(const std::string&));
  // Pads the cells of each column to one width.
  void align();
  // Once aligned.
  [[nodiscard]] std::size_t width(std::size_t column) const;

  std::string caption;
  std::vector<bool> numeric;
  std::vector<std::vector<std::string>> lines;  // the first holds the headers
  std::vector<std::string> notes;
  std::map<std::pair<std::size_t, std::size_t>, Mark> marks;
};

std::size_t characters_in(const std::string& text);

}  // namespace labbench
