#pragma once

#include <string>
#include <string_view>

#include "analysis/tables/table.h"

// Numbers for people to read.
namespace labbench {

inline constexpr std::string_view kNoValue = "-";

// "1 run", "2 runs"
std::string counted(std::size_t count, std::string_view noun);

// Three significant digits, and never an exponent.
std::string significant(double value);

Column text_column(std::string header, std::string field);
Column number_column(std::string header, std::string field,
                     std::string (*print)(double) = significant, double scale = 1);

// The columns "value" and "95% interval" of the fields that set_estimate made. The digits shown
// follow the interval's width. A run that is not `ok` shows its status here.
void add_estimate_columns(Table& table, std::string header, const std::string& stem,
                          const std::string& unit, double scale);

struct Unit {
  std::string name;
  double scale;  // from the field's
};

// `base`, or the thousandth or millionth of it that suits the median of the rows' `field`.
Unit unit_for(const Table& table, std::string_view field, const std::string& base);

// `field`, and beside it baseline_<field>.
Column versus_column(const std::string& header, const std::string& field, const Unit& unit);

}  // namespace labbench
