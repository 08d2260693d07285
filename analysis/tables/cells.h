#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/tables/table.h"

// Numbers for people to read.
namespace labbench {

inline constexpr std::string_view kNoValue = "-";

// "1 run", "2 runs"
std::string counted(std::size_t count, std::string_view noun);

// Three significant digits, and never an exponent.
std::string significant(double value);
std::string whole(double value);
// "83%", "4.5%"
std::string percentage(double share);

bool any_row_has(const Table& table, std::string_view field);

// Its warnings, and why it failed.
std::vector<std::string> remarks_on(const Row& row);

Column text_column(std::string header, std::string field);
Column number_column(std::string header, std::string field,
                     std::string (*print)(double) = significant, double scale = 1);

// The names of the fields that set_estimate makes.
struct EstimateFields {
  EstimateFields(const std::string& stem, const std::string& unit);
  static EstimateFields of(const std::string& metric);

  [[nodiscard]] bool has_interval(const Fields& row) const { return row.has(low) && row.has(high); }
  // One of the three, with digits that follow the interval's width.
  [[nodiscard]] std::string print(const Fields& row, const std::string& field, double scale) const;

  std::string value;
  std::string low;
  std::string high;
};

// Marks the one whose interval lies wholly on the better side of all the others', if there is one.
void mark_best(std::span<const std::pair<Row*, EstimateFields>> rivals, bool higher_is_better);

// The columns "value" and "95% interval" of the fields that set_estimate made. A run that is not
// `ok` shows its status here.
void add_estimate_columns(Table& table, std::string header, const std::string& stem,
                          const std::string& unit, double scale);

struct Unit {
  std::string name;
  double scale;  // from the field's
};

// `base`, or the thousandth or millionth of it that suits the median of the rows' `field`.
Unit unit_for(const Table& table, std::string_view field, const std::string& base);

// That, a percentage, or no unit, as the name tells.
Unit unit_of_metric(const Table& table, const std::string& metric);

// `field`, and beside it baseline_<field>.
Column versus_column(const std::string& header, const std::string& field, const Unit& unit);

}  // namespace labbench
