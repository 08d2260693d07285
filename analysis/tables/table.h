#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/protocol/fields.h"

namespace labbench {

struct Row {
  Fields fields;
  std::vector<std::string> warnings;
};

struct Column {
  std::string header;
  bool numeric = false;
  std::function<std::string(const Fields&)> cell;
};

// Programs get the rows, whole and at full precision. People get the rest. All text is plain: each
// format escapes it in its own way.
struct Table {
  std::vector<Row> rows;
  bool of_records = true;  // then every row has `reason`, `detail` and `warnings`, even if empty

  std::string caption;
  std::vector<Column> columns;
  std::vector<std::string> notes;
};

}  // namespace labbench
