#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/text.h"

// Reading the small text files of /proc and /sys.
namespace labbench::agent {

// Without surrounding white space. Empty if the file cannot be read.
std::string read_text(const std::filesystem::path& file);

// The value on the first line like "key: value", "key=value" or "key value"; or empty.
std::string_view value_of(std::string_view text, std::string_view key);

// From a line like "MemTotal: 123 kB".
std::optional<std::uint64_t> kilobyte_value_in_bytes(std::string_view text, std::string_view key);

}  // namespace labbench::agent
