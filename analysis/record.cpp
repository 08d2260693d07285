#include "analysis/record.h"

#include <algorithm>

#include "agent/protocol/json.h"
#include "agent/protocol/model_spec.h"
#include "analysis/gemm_metrics.h"
#include "analysis/sample_check.h"

namespace labbench {
namespace {

constexpr std::string_view kSchema = "labbench.run";

void check_metric_types(const RunRecord& record) {
  for (const auto& [name, value] : record.metrics) {
    constexpr std::array kTexts{"roof",          "weight_format", "code_path",
                                "output_sha256", "variant",       "gpu_name",
                                "gpu_type",      "emulator",      "emulator_match"};
    const bool is_text =
        name == "energy_covers" || (is_gemm(record.spec) && std::ranges::count(kTexts, name) > 0) ||
        (is_of_model(record.spec) && (name == "runtime" || name == "output_sha256"));
    if (is_text != holds_alternative<std::string>(value)) {
      throw std::runtime_error("its metric " + name + " is of the wrong type");
    }
  }
}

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
  check_samples(record);
  check_metric_types(record);
  return record;
}

}  // namespace labbench
