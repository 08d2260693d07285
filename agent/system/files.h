#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/text.h"

// The small text files of /proc and /sys, and the like.
namespace labbench::agent {

// Without surrounding white space. Empty if the file cannot be read.
std::string read_text(const std::filesystem::path& file);

// These two return whether all was written. The first needs a file that is there, and the second
// makes one, for this user alone, where there is nothing.
bool overwrite_text(const std::filesystem::path& file, std::string_view text);
bool create_private_file(const std::filesystem::path& file, std::string_view text);

bool is_writable(const std::filesystem::path& file);
// Whether it is a plain file that this user made: not another's, nor any kind of link.
bool is_own_file(const std::filesystem::path& file);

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
