#include "agent/system/files.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>

namespace labbench::agent {
namespace {

std::string_view trim(std::string_view text, std::string_view padding) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

}  // namespace

std::string read_text(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return std::string(trim(text.view(), " \t\n"));
}

std::optional<std::uint64_t> leading_number(std::string_view text) {
  std::uint64_t value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return {};
  return value;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view value_of(std::string_view text, std::string_view key) {
  constexpr std::string_view kBetween = " \t:=\"";
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key) && line.find_first_of(kBetween, key.size()) == key.size()) {
      return trim(line.substr(key.size()), kBetween);
    }
  }
  return {};
}

std::optional<std::uint64_t> kilobyte_value_in_bytes(std::string_view text, std::string_view key) {
  const auto kilobytes = leading_number(value_of(text, key));
  if (!kilobytes) return {};
  return *kilobytes * 1024;
}

}  // namespace labbench::agent
