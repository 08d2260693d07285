#include "analysis/formats/macros.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cctype>

#include "agent/protocol/text.h"
#include "analysis/formats/formats.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/identity.h"

namespace labbench {
namespace {

std::string runs_of(const Fields& row) {
  return std::string(
      trimmed(text_of(row, "id") + text_of(row, "runs") + " " + text_of(row, "baseline_id")));
}

std::string spelling(const Macro& macro, const std::string& field) {
  const Fields& fields = macro.row.fields;
  if (const auto* text = std::get_if<std::string>(fields.find(field)))
    return latex_text(printable(*text));
  const Unit unit = unit_of_metric({.rows = {macro.row}}, macro.metric);
  const std::string number = EstimateFields::of(macro.metric).print(fields, field, unit.scale);
  return (number.starts_with('-') ? "\\ensuremath{" + number + "}" : number) +
         (unit.name.empty() || unit.name == "%" ? "" : "\\,") + latex_text(unit.name);
}

}  // namespace

std::string to_latex_macros(std::span<const Macro> macros) {
  std::string text;
  for (const Macro& macro : macros) {
    text +=
        fmt::format("% {} of {}\n", printable(macro.metric), printable(runs_of(macro.row.fields)));
    for (const std::string& warning : macro.row.warnings)
      text += "% warning: " + printable(warning) + "\n";
    const EstimateFields names = EstimateFields::of(macro.metric);
    for (const auto& [suffix, field] :
         {std::pair{"", names.value}, {"Lo", names.low}, {"Hi", names.high}}) {
      if (macro.row.fields.has(field))
        text += fmt::format("\\newcommand{{\\{}{}}}{{{}}}\n", macro.name, suffix,
                            spelling(macro, field));
    }
  }
  return text;
}

Table ledger_of(std::span<const Macro> macros) {
  Table table{.of_records = false};
  for (const Macro& macro : macros) {
    Row& row = table.rows.emplace_back();
    row.fields.set("macro", macro.name);
    row.fields.set("metric", macro.metric);
    const EstimateFields names = EstimateFields::of(macro.metric);
    for (const auto& [name, field] :
         {std::pair{"value", names.value}, {"lo", names.low}, {"hi", names.high}}) {
      if (const Value* value = macro.row.fields.find(field)) row.fields.set(name, *value);
    }
    row.fields.set("runs", runs_of(macro.row.fields));
    row.fields.set("warnings", fmt::format("{}", fmt::join(macro.row.warnings, " | ")));
  }
  return table;
}

std::string macro_name(const std::string& words) {
  constexpr std::array kDigits{"Zero", "One", "Two",   "Three", "Four",
                               "Five", "Six", "Seven", "Eight", "Nine"};
  std::string name;
  bool starts_word = true;
  for (const unsigned char letter : words) {
    if (std::isdigit(letter) != 0) name += kDigits.at(letter - '0');
    if (letter == '.') name += "Point";
    if (std::isalpha(letter) != 0)
      name += static_cast<char>(starts_word ? std::toupper(letter) : letter);
    starts_word = std::isalpha(letter) == 0;
  }
  return name;
}

}  // namespace labbench
