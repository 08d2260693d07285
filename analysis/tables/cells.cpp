#include "analysis/tables/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace labbench {
namespace {

int decimals_for(double value, int digits) {
  value = std::abs(value);
  if (!(value > 0)) return 0;
  return std::clamp(digits - 1 - static_cast<int>(std::floor(std::log10(value))), 0, 12);
}

}  // namespace

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string significant(double value) {
  return fmt::format("{:.{}f}", value, decimals_for(value, 3));
}

Column text_column(std::string header, std::string field) {
  return {std::move(header), false, [field = std::move(field)](const Fields& row) {
            const Value* value = row.find(field);
            return value == nullptr ? std::string(kNoValue) : to_text(*value);
          }};
}

Column number_column(std::string header, std::string field, std::string (*print)(double),
                     double scale) {
  return {std::move(header), true, [field = std::move(field), print, scale](const Fields& row) {
            return row.has(field) ? print(row.number(field) * scale) : std::string(kNoValue);
          }};
}

void add_estimate_columns(Table& table, std::string header, const std::string& stem,
                          const std::string& unit, double scale) {
  const std::string middle = stem + unit;
  const std::string low = stem + "_lo" + unit;
  const std::string high = stem + "_hi" + unit;
  const auto print = [=](const Fields& row, const std::string& field) {
    const double value = row.number(middle) * scale;
    int decimals = decimals_for(value, 3);
    if (row.has(low)) {
      // Two digits of the interval's width, and from two to five of the value.
      decimals = std::clamp(decimals_for((row.number(high) - row.number(low)) * scale, 2),
                            decimals_for(value, 2), decimals_for(value, 5));
    }
    return fmt::format("{:.{}f}", row.number(field) * scale, decimals);
  };
  table.columns.push_back({std::move(header), true, [=](const Fields& row) {
                             if (row.has(middle)) return print(row, middle);
                             const std::string& status = row.text("status");
                             return status == "ok" ? std::string(kNoValue) : status;
                           }});
  table.columns.push_back({"95% interval", true, [=](const Fields& row) {
                             if (!row.has(low)) return std::string(kNoValue);
                             return fmt::format("[{}, {}]", print(row, low), print(row, high));
                           }});
}

Unit unit_for(const Table& table, std::string_view field, const std::string& base) {
  std::vector<double> values;
  for (const Row& row : table.rows) {
    if (row.fields.has(field)) values.push_back(row.fields.number(field));
  }
  std::ranges::sort(values);
  const double median = values.empty() ? 1e-3 : values[values.size() / 2];
  if (median < 1e-4) return {"µ" + base, 1e6};
  return median < 10 ? Unit{"m" + base, 1e3} : Unit{base, 1};
}

Column versus_column(const std::string& header, const std::string& field, const Unit& unit) {
  return {unit.name.empty() ? header : fmt::format("{} ({})", header, unit.name), true,
          [=](const Fields& row) {
            if (!row.has(field)) return std::string(kNoValue);
            return significant(row.number(field) * unit.scale) + " vs " +
                   significant(row.number("baseline_" + field) * unit.scale);
          }};
}

}  // namespace labbench
