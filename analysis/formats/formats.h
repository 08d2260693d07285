#pragma once

#include <string>

#include "analysis/tables/table.h"

namespace labbench {

std::string to_plain_text(const Table& table);
std::string to_markdown(const Table& table);
std::string to_latex(const Table& table);  // needs booktabs, siunitx and longtable
std::string to_csv(const Table& table);
std::string to_json(const Table& table);  // an array of row objects
std::string to_json_lines(const Table& table);

std::string latex_text(const std::string& text);

// Text from a user, a file or a device, with nothing left in it that could drive a terminal.
std::string printable(std::string text);

}  // namespace labbench
