#include "analysis/record.h"

#include <algorithm>

#include "agent/protocol/json.h"
#include "agent/protocol/model_spec.h"

namespace labbench {
namespace {

constexpr std::string_view kSchema = "labbench.run";

}  // namespace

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
  add("schema", kSchema);
  add("schema_version", kRecordVersion);
  add("id", record.spec.id);
  const json::Json all = json::write(record);
  RunRecord().members([&](std::string_view name, const auto& /*member*/) {
    if (const auto found = all.find(name); found != all.end()) add(name, *found);
  });
  return text + "\n}\n";
}

RunRecord parse_record(std::string_view text) {
  const json::Json all = json::Json::parse(text);
  if (!all.is_object() || all.value("schema", "") != kSchema) {
    throw std::runtime_error("it is not a labbench record");
  }
  const int version = all.at("schema_version");
  if (version > kRecordVersion) {
    throw RecordTooNew("it has format version " + std::to_string(version) +
                       ", and this labbench reads up to " + std::to_string(kRecordVersion) +
                       "; upgrade labbench");
  }
  RunRecord record;
  json::read(all, record);
  if (record.status == Status::ok &&
      ((record.measurements.empty() && !(record.origin && is_of_model(record.spec))) ||
       !record.environment)) {
    throw std::runtime_error("it says ok and holds no measurement");
  }
  for (const auto& [name, value] : record.metrics) {
    constexpr std::array kTexts{"roof",          "weight_format", "code_path",
                                "output_sha256", "variant",       "gpu_name",
                                "gpu_type",      "emulator",      "emulator_match"};
    const bool is_text =
        name == "energy_covers" ||
        (record.spec.workload == "gemm" && std::ranges::count(kTexts, name) > 0) ||
        (is_of_model(record.spec) && (name == "runtime" || name == "output_sha256"));
    if (is_text != holds_alternative<std::string>(value)) {
      throw std::runtime_error("its metric " + name + " is of the wrong type");
    }
  }
  for (const Measurement& measurement : record.measurements) {
    const auto is_timed = [](const Round& round) {
      return !round.turns.empty() && std::ranges::all_of(round.turns, [](const Turn& turn) {
        return turn.calls > 0 && turn.timed_ns >= 0;
      });
    };
    if (!measurement.failure && (!measurement.facts || measurement.rounds.empty() ||
                                 !std::ranges::all_of(measurement.rounds, is_timed))) {
      throw std::runtime_error("a measurement lacks its samples");
    }
  }
  return record;
}

}  // namespace labbench
