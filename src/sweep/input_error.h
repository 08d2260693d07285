#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace labbench {

// The user's input is wrong, and nothing was done. The message says where, and what to do.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// In double quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

std::string lower_case(std::string_view text);

// Whether one could be a slip for the other.
bool is_near(std::string_view typed, std::string_view name);

// The end of a message about `wrong`: `did you mean "threads"?`, and all the names too if none of
// them is close.
std::string suggestion(std::string_view wrong, const std::vector<std::string>& names);

}  // namespace labbench
