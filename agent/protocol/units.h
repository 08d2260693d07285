#pragma once

#include <string>

namespace labbench {

// For messages: "56.0 MiB".
std::string bytes_text(double bytes);
// For messages: "250 ms", "4.2 s", "3 min 05 s", "2 h 10 min".
std::string duration_text(double seconds);

}  // namespace labbench
