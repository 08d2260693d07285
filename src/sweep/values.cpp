#include "src/sweep/values.h"

#include <fmt/format.h>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>

#include "agent/protocol/text.h"
#include "src/sweep/input_error.h"

namespace labbench {
namespace {

[[noreturn]] void refuse(std::string_view name, std::string_view text, std::string_view rule) {
  throw InputError(fmt::format("{} cannot be {}; it must be {}", name, in_quotes(text), rule));
}

// A decimal number and then one of `units`.
std::optional<double> quantity(std::string_view text, const std::map<std::string, double>& units) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const auto unit = units.find(lower_case(trimmed({end, text.end()})));
  if (error != std::errc() || unit == units.end() || !std::isfinite(value)) return std::nullopt;
  if (unit->second != 1) {
    // By way of decimal digits, so that 87.3% is the very number that 0.873 is.
    const std::string digits = fmt::format("{:.14g}", value * unit->second);
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
  }
  return value + 0.0;  // not -0
}

}  // namespace

std::string squeezed(std::string_view text) {
  constexpr std::string_view kTimes = "\u00D7";
  std::string result = lower_case(trimmed(text));
  if (const auto at = result.find(kTimes); at != std::string::npos)
    result.replace(at, kTimes.size(), "x");
  // "7168 x 2048" loses its spaces, but "71 68" does not become a number.
  for (std::size_t at = 1; at + 1 < result.size();) {
    const bool between_digits = std::isdigit(static_cast<unsigned char>(result[at - 1])) != 0 &&
                                std::isdigit(static_cast<unsigned char>(result[at + 1])) != 0;
    if (result[at] == ' ' && !between_digits) {
      result.erase(at, 1);
    } else {
      ++at;
    }
  }
  return result;
}

std::int64_t read_integer(std::string_view name, std::string_view text, std::int64_t least,
                          std::int64_t most) {
  const auto value = quantity(text, {{"", 1}});
  if (!value || *value != std::floor(*value) || *value < static_cast<double>(least) ||
      *value > static_cast<double>(most)) {
    refuse(
        name, text,
        fmt::format("a whole number from {} to {}{}", least, most,
                    text.find(',') == std::string_view::npos ? "" : ", or a list in [brackets]"));
  }
  return static_cast<std::int64_t>(*value);
}

double read_quantity(std::string_view name, std::string_view text,
                     const std::map<std::string, double>& units, double least, double most,
                     std::string_view rule) {
  const auto value = quantity(text, units);
  if (!value || *value < least || *value > most) refuse(name, text, rule);
  return *value;
}

double read_share(std::string_view name, std::string_view text) {
  const auto value = quantity(text, {{"", 1}, {"%", 0.01}});
  if (!value || *value < 0 || *value >= 1) {
    refuse(name, text, "a fraction from 0 to below 1, or a percentage with its % sign");
  }
  return *value;
}

double read_seconds(std::string_view name, std::string_view text) {
  constexpr double kWeek = 7 * 24 * 3600;
  return read_quantity(name, text,
                       {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}}, 1e-3,
                       kWeek, "a time from 1ms to 168h, like 500ms, 2s or 5min");
}

std::filesystem::path read_path(std::string_view text) {
  if (text.empty() || text.find('\0') != std::string_view::npos)
    throw InputError("this is not a path");
  const char* home = std::getenv("HOME");
  if (home != nullptr && (text == "~" || text.starts_with("~/")))
    return home + std::string(text.substr(1));
  return text;
}

double read_cores(std::string_view text) {
  return read_quantity("cpu", text, {{"", 1}, {"m", 1e-3}}, 0.01, 4096,
                       "a number of cores from 0.01, like 2, 0.5 or 500m");
}

std::int64_t read_bytes(std::string_view text) {
  std::map<std::string, double> units{{"", 1}};
  int power = 0;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    units[prefix] = units[prefix + "b"] = std::pow(1000, ++power);
    units[prefix + "i"] = units[prefix + "ib"] = std::pow(1024, power);
  }
  return std::llround(read_quantity("memory", text, units, 1e6, 1e14, "a size, like 512Mi or 4Gi"));
}

bool read_switch(std::string_view name, std::string_view text) {
  const std::string choice = read_choice(name, text, {"on", "off", "true", "false", "yes", "no"});
  return choice == "on" || choice == "true" || choice == "yes";
}

std::string read_choice(std::string_view name, std::string_view text,
                        const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, lower_case(trimmed(text)), lower_case);
  if (found != choices.end()) return *found;
  throw InputError(fmt::format("unknown {} {}; {}", name, in_quotes(text),
                               text.find(',') == std::string_view::npos
                                   ? suggestion(text, choices)
                                   : "several values go in [brackets]"));
}

std::string read_name(std::string_view name, std::string_view text) {
  constexpr std::size_t kMostBytes = 80;
  std::string result(trimmed(text));
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; };
  // The conversion drops whatever is not UTF-8.
  if (boost::locale::conv::utf_to_utf<char>(result) != result) {
    throw InputError(fmt::format("{} is not UTF-8; save the file in that encoding", name));
  }
  if (result.empty() || result.size() > kMostBytes || std::ranges::any_of(result, is_control)) {
    refuse(name, text, fmt::format("1 to {} bytes of printable text", kMostBytes));
  }
  return result;
}

}  // namespace labbench
