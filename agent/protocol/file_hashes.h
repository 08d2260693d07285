#pragma once

#include <filesystem>
#include <string>

namespace labbench {

// Text that names the file, and differs once it has been written to. Throws std::system_error.
std::string appearance_of(const std::filesystem::path& file);

// The file's SHA-256. That of a large one is kept in the user's cache folder, for as long as the
// file is not written to.
std::string remembered_sha256(const std::filesystem::path& file);

}  // namespace labbench
