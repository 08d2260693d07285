// Reading records is most of the time of a report or of resuming, so it has the faster parser.

#include <simdjson.h>

#include <algorithm>

#include "agent/protocol/json.h"
#include "agent/protocol/model_spec.h"
#include "analysis/gemm_metrics.h"
#include "analysis/record.h"
#include "analysis/sample_check.h"

namespace labbench {
namespace {

// As json::Place.
struct Place {
  simdjson::dom::element element;

  [[nodiscard]] bool is_null() const { return element.is_null(); }
  [[nodiscard]] bool is_integer() const { return element.is_int64() || element.is_uint64(); }
  [[nodiscard]] bool is_number() const { return element.is_number(); }
  template <class T>
  [[nodiscard]] T as() const {
    using Held = std::conditional_t<std::is_same_v<T, std::string>, std::string_view, T>;
    return T(element.get<Held>().value());
  }
  [[nodiscard]] std::optional<Place> find(std::string_view name) const {
    Place found;
    const bool is_there = as<simdjson::dom::object>()[name].get(found.element) == simdjson::SUCCESS;
    return is_there ? std::optional(found) : std::nullopt;
  }
  void for_each_item(const auto& visit) const {
    for (const simdjson::dom::element item : as<simdjson::dom::array>()) visit(Place{item});
  }
  void for_each_member(const auto& visit) const {
    for (const auto [name, member] : as<simdjson::dom::object>()) visit(name, Place{member});
  }
};

void check_version(const Place& all) {
  std::string_view schema;
  if (all.element["schema"].get(schema) != simdjson::SUCCESS || schema != kRecordSchema)
    throw std::runtime_error("it is not a labbench record");
  const std::uint64_t version = all.element["schema_version"];
  if (version <= kRecordVersion) return;
  throw RecordTooNew("it has format version " + std::to_string(version) +
                     ", and this labbench reads up to " + std::to_string(kRecordVersion) +
                     "; upgrade labbench");
}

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

RunRecord parse_record(std::string_view text) {
  if (text.empty()) throw std::runtime_error("it is empty");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  simdjson::dom::parser parser;
  Place all;
  if (const auto error = parser.parse(text.data(), text.size()).get(all.element)) {
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    throw std::runtime_error(error == simdjson::UTF8_ERROR ? "it is not in UTF-8"
                                                           : "its JSON is damaged or cut short");
  }
  RunRecord record;
  try {
    check_version(all);
    json::read_from(all, record);
  } catch (const simdjson::simdjson_error&) {
    throw std::runtime_error("one of its values is missing or of the wrong type");
  }
  check_samples(record);
  check_metric_types(record);
  return record;
}

}  // namespace labbench
