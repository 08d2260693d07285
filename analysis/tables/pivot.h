#pragma once

#include <string>
#include <vector>

#include "analysis/tables/table.h"

namespace labbench {

// One metric of a table of runs, with `rows` down and `columns` across. A cell is always one run:
// whatever else varies joins the rows, or the headers if it goes with the columns.
Table pivot(const Table& runs, std::vector<std::string> rows, std::vector<std::string> columns,
            const std::string& metric);

}  // namespace labbench
