#include "agent/protocol/units.h"

#include <array>
#include <cmath>
#include <cstdio>

namespace labbench {
namespace {

template <class... Values>
std::string printed(const char* format, Values... values) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, values...);
  return text.data();
}

}  // namespace

std::string number_text(double value) { return printed("%.3g", value); }

std::string bytes_text(double bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return printed("%.1f %s", bytes, kUnits.at(unit));
}

std::string duration_text(double seconds) {
  if (seconds < 0.9995) return number_text(seconds * 1000) + " ms";
  if (seconds < 59.5) return printed("%.2g s", seconds);
  const long long whole = std::llround(seconds);
  if (whole < 3600) return printed("%lld min %02lld s", whole / 60, whole % 60);
  return printed("%lld h %02lld min", whole / 3600, whole / 60 % 60);
}

}  // namespace labbench
