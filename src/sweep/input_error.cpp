#include "src/sweep/input_error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <numeric>
#include <span>

namespace labbench {
namespace {

constexpr std::size_t kLongestShown = 80;
constexpr std::size_t kMostListed = 30;

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::vector<std::size_t>> cost(from.size() + 1,
                                             std::vector<std::size_t>(to.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::string in_quotes(std::string_view text) {
  return fmt::format("\"{:.{}}{}\"", text, kLongestShown, text.size() > kLongestShown ? "..." : "");
}

std::string lower_case(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

bool is_near(std::string_view typed, std::string_view name) {
  return edit_distance(lower_case(typed), name) <= 1;
}

std::string suggestion(std::string_view wrong, const std::vector<std::string>& names) {
  if (names.empty()) return "there is none to choose from";
  const std::string typed = lower_case(wrong.substr(0, kLongestShown));
  // "batch_size" is nearer to "batch" than its edit distance says.
  const auto distance = [&](const std::string& name) {
    const std::string lower = lower_case(name);
    const bool overlaps = std::min(typed.size(), lower.size()) >= 4 &&
                          (typed.find(lower) != std::string::npos || lower.starts_with(typed));
    const std::size_t edits = edit_distance(typed, lower);
    return std::pair(overlaps ? std::min<std::size_t>(edits, 2) : edits, edits);
  };
  const std::string nearest = std::ranges::min(names, {}, distance);
  if (distance(nearest).first <= 2 || names.size() == 1)
    return fmt::format("did you mean {}?", in_quotes(nearest));
  return fmt::format("the nearest is {}, among {}{}", in_quotes(nearest),
                     fmt::join(std::span(names).first(std::min(names.size(), kMostListed)), ", "),
                     names.size() > kMostListed ? ", ..." : "");
}

}  // namespace labbench
