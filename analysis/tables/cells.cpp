#include "analysis/tables/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace labbench {
namespace {

int decimals_for(double value, int digits) {
  value = std::abs(value);
  if (!std::isnormal(value)) return 0;
  return std::clamp(digits - 1 - static_cast<int>(std::floor(std::log10(value))), 0, 12);
}

}  // namespace

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string significant(double value) {
  return fmt::format("{:.{}f}", value, decimals_for(value, 3));
}

std::string whole(double value) { return fmt::format("{:.0f}", value); }

std::string percentage(double share) {
  return fmt::format("{:.{}f}%", share * 100, share < 0.0995 ? 1 : 0);
}

bool any_row_has(const Table& table, std::string_view field) {
  return std::ranges::any_of(table.rows, [&](const Row& row) { return row.fields.has(field); });
}

std::vector<std::string> remarks_on(const Row& row) {
  std::vector<std::string> remarks = row.warnings;
  if (row.fields.has("detail")) {
    const Fields& fields = row.fields;
    remarks.push_back(fields.text(fields.has("reason") ? "reason" : "status") + ": " +
                      fields.text("detail"));
  }
  return remarks;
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

EstimateFields::EstimateFields(const std::string& stem, const std::string& unit)
    : value(stem + unit), low(stem + "_lo" + unit), high(stem + "_hi" + unit) {}

EstimateFields EstimateFields::of(const std::string& metric) {
  for (const std::string unit : {"_s", "_j", "_tps", "_gbps"}) {
    if (metric.ends_with(unit)) return {metric.substr(0, metric.size() - unit.size()), unit};
  }
  return {metric, ""};
}

std::string EstimateFields::print(const Fields& row, const std::string& field, double scale) const {
  const double middle = row.number(value) * scale;
  int decimals = decimals_for(middle, 3);
  if (has_interval(row)) {
    // Two digits of the interval's width, and from two to five of the value.
    decimals = std::clamp(decimals_for((row.number(high) - row.number(low)) * scale, 2),
                          decimals_for(middle, 2), decimals_for(middle, 5));
    if (row.number(low) > 0)
      decimals = std::max(
          decimals, std::min(decimals_for(row.number(low) * scale, 1), decimals_for(middle, 5)));
  } else if (holds_alternative<std::int64_t>(*row.find(value)) && scale == 1) {
    decimals = 0;
  }
  return fmt::format("{:.{}f}", row.number(field) * scale, decimals);
}

void add_estimate_columns(Table& table, std::string header, const std::string& stem,
                          const std::string& unit, double scale) {
  const EstimateFields names(stem, unit);
  const auto value = [=](const Fields& row) {
    if (row.has(names.value)) return names.print(row, names.value, scale);
    const std::string& status = row.text("status");
    return status == "ok" ? std::string(kNoValue) : status;
  };
  const auto interval = [=](const Fields& row) {
    if (!row.has(names.value) || !names.has_interval(row)) return std::string(kNoValue);
    return fmt::format("[{}, {}]", names.print(row, names.low, scale),
                       names.print(row, names.high, scale));
  };
  table.columns.push_back({std::move(header), true, value, names.value});
  table.columns.push_back({"95% interval", true, interval, "", Column::Role::with_previous});
}

void mark_best(std::span<const std::pair<Row*, EstimateFields>> rivals, bool higher_is_better) {
  for (const auto& [row, names] : rivals) {
    if (!names.has_interval(row->fields)) return;
  }
  for (const auto& ours : rivals) {
    const auto is_beaten = [&](const auto& theirs) {
      const auto& [upper, lower] =
          higher_is_better ? std::tie(ours, theirs) : std::tie(theirs, ours);
      return upper.first->fields.number(upper.second.low) >
             lower.first->fields.number(lower.second.high);
    };
    if (rivals.size() > 1 && std::ranges::count_if(rivals, is_beaten) + 1 == std::ssize(rivals))
      ours.first->marks[ours.second.value].is_best = true;
  }
}

Unit unit_of_metric(const Table& table, const std::string& metric) {
  if (metric.ends_with("_s") && !metric.ends_with("_per_s")) return unit_for(table, metric, "s");
  if (metric.ends_with("_j")) return unit_for(table, metric, "J");
  if (metric.find("fraction") != std::string::npos) return {"%", 100};
  return {"", 1};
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
