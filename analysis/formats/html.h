#pragma once

#include <span>
#include <string>

#include "analysis/tables/table.h"

namespace labbench {

struct Picture {
  std::string caption;
  std::string svg;  // empty if it could not be drawn
};

// One page that loads nothing. A click on a header sorts its table.
std::string html_page(std::span<const Table> tables, std::span<const Picture> pictures);
inline std::string to_html(const Table& table) { return html_page({&table, 1}, {}); }

}  // namespace labbench
