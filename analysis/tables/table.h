#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "agent/protocol/fields.h"

namespace labbench {

// Of one cell.
struct Marks {
  bool is_best = false;
  std::vector<std::string> remarks;
};

struct Row {
  Fields fields;
  std::vector<std::string> warnings;
  std::map<std::string, Marks> marks;  // by Column::field
};

struct Column {
  std::string header;
  bool numeric = false;
  std::function<std::string(const Fields&)> cell;
  std::string field;  // if its cells can have marks
  // A table that is too wide is cut into panels. Each repeats the keys.
  enum class Role : std::uint8_t { figure, key, with_previous } role = Role::figure;
};

// Programs get the rows, whole and at full precision. People get the rest. All text is plain: each
// format escapes it in its own way.
struct Table {
  std::vector<Row> rows;
  bool of_records = true;  // then every row has `reason`, `detail` and `warnings`, even if empty

  std::string caption;
  std::vector<Column> columns;
  std::vector<std::string> notes;

  // For LaTeX.
  enum class Form : std::uint8_t { page, column, wide, pages } form = Form::page;
  std::string label;
};

}  // namespace labbench
