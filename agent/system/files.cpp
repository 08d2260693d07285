#include "agent/system/files.h"

#include <fstream>
#include <sstream>

namespace labbench::agent {

std::string read_text(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return std::string(trimmed(text.view()));
}

std::string_view value_of(std::string_view text, std::string_view key) {
  constexpr std::string_view kBetween = " \t:=\"";
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key) && line.find_first_of(kBetween, key.size()) == key.size()) {
      return trimmed(line.substr(key.size()), kBetween);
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
