#pragma once

#include <string_view>

namespace labbench {

// A line on standard error.
void say(std::string_view line);

}  // namespace labbench
