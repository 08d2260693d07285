#include "agent/protocol/json.h"

#include "analysis/formats/formats.h"

namespace labbench {
namespace {

// Member by member, since a JSON object would sort them.
void append_row(std::string& text, const Table& table, const Row& row) {
  const char* separator = "{";
  const auto add = [&](const std::string& name, const json::Json& value) {
    text.append(std::exchange(separator, ",")).append(json::dump(name)).append(":");
    text += json::dump(value);
  };
  for (const auto& [name, value] : row.fields) add(name, json::write(value));
  if (table.of_records) {
    for (const char* name : {"reason", "detail"}) {
      if (!row.fields.has(name)) add(name, nullptr);
    }
    add("warnings", row.warnings);
  }
  text += '}';
}

}  // namespace

std::string to_json(const Table& table) {
  std::string text = "[";
  for (const Row& row : table.rows) {
    text += &row == &table.rows.front() ? "\n" : ",\n";
    append_row(text, table, row);
  }
  return text.append("\n]\n");
}

std::string to_json_lines(const Table& table) {
  std::string text;
  for (const Row& row : table.rows) {
    append_row(text, table, row);
    text += '\n';
  }
  return text;
}

}  // namespace labbench
