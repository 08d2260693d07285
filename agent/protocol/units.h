#pragma once

#include <string>

// Quantities in messages.
namespace labbench {

// "0.0123", "4.56e-07"
std::string number_text(double value);
// "56.0 MiB"
std::string bytes_text(double bytes);
// "250 ms", "4.2 s", "3 min 05 s", "2 h 10 min"
std::string duration_text(double seconds);

}  // namespace labbench
