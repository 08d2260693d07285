#include "analysis/record.h"

#include "agent/protocol/json.h"

namespace labbench {

std::string print_record(const RunRecord& record) {
  std::string text;
  const auto add = [&](std::string_view name, const json::Json& value) {
    text.append(text.empty() ? "{\n  \"" : ",\n  \"").append(name).append("\": ");
    // Indented, the raw samples would be three times the size.
    for (const char letter : json::dump(value, name == "measurements" ? -1 : 2)) {
      text += letter;
      if (letter == '\n') text += "  ";
    }
  };
  add("schema", kRecordSchema);
  add("schema_version", kRecordVersion);
  add("id", record.spec.id);
  const json::Json all = json::write(record);
  RunRecord().members([&](std::string_view name, const auto& /*member*/) {
    if (const auto found = all.find(name); found != all.end()) add(name, *found);
  });
  return text + "\n}\n";
}

}  // namespace labbench
