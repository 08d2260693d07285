#pragma once

#include <string>
#include <vector>

#include "analysis/tables/table.h"

namespace labbench {

// A table as people see it, in printable text. A row's failure and warnings are letters in a last
// column, explained in the notes.
struct Grid {
  explicit Grid(const Table& table);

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
};

}  // namespace labbench
