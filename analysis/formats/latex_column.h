#pragma once

#include <cstddef>
#include <string>

#include "analysis/formats/grid.h"

namespace labbench {

// At \scriptsize.
inline constexpr double kPointsALetter = 4.1;
inline constexpr double kPointsBetween = 6;

struct ColumnLayout {
  std::string type;  // as tabular takes it
  double points = 0;
  std::size_t header_lines = 1;
  std::size_t row_lines = 1;
};

// Turns that column's cells into LaTeX, with numbers aligned at the point.
ColumnLayout set_latex_column(Grid& grid, std::size_t column);

}  // namespace labbench
