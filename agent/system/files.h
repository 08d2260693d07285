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

// Below which sensors are read and settings written: /, unless LABBENCH_SYSTEM_ROOT names another.
std::filesystem::path system_root();
std::filesystem::path cpu_folder(const std::filesystem::path& root, int cpu);

// Those that start with `prefix`, sorted. None if the folder cannot be read.
std::vector<std::filesystem::path> entries_named(const std::filesystem::path& folder,
                                                 std::string_view prefix);

// The value on the first line like "key: value", "key=value" or "key value"; or empty.
std::string_view value_of(std::string_view text, std::string_view key);

// From a line like "MemTotal: 123 kB".
std::optional<std::uint64_t> kilobyte_value_in_bytes(std::string_view text, std::string_view key);

}  // namespace labbench::agent
