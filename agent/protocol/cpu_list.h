#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/text.h"

// Between "0-3,8" and the numbers.
namespace labbench {

inline std::vector<int> parse_cpu_list(std::string_view text) {
  std::vector<int> cpus;
  for (const std::string_view range : split(text, ',')) {
    const auto first = leading_number(range);
    const auto last = leading_number(range.substr(range.find('-') + 1));
    if (!first || !last) continue;
    for (auto cpu = *first; cpu <= *last; ++cpu) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

inline std::string cpu_list_text(const std::vector<int>& rising_cpus) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < rising_cpus.size(); first = ++last) {
    while (last + 1 < rising_cpus.size() && rising_cpus[last + 1] == rising_cpus[last] + 1) ++last;
    if (first > 0) text += ',';
    text += std::to_string(rising_cpus[first]);
    if (last > first) text.append("-").append(std::to_string(rising_cpus[last]));
  }
  return text;
}

}  // namespace labbench
