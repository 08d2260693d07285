#pragma once

#include <filesystem>
#include <string>

namespace labbench {

// The file's SHA-256. That of a large one is kept in the user's cache folder, for as long as the
// file is not written to.
std::string remembered_sha256(const std::filesystem::path& file);

}  // namespace labbench
