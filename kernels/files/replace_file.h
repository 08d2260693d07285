#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace labbench::kernels {

// Writes the parts next to `file`, syncs them and renames them over it, so that it is either whole
// or as it was before. A symbolic link is followed. Throws std::runtime_error.
void replace_file(const std::filesystem::path& file,
                  std::span<const std::span<const std::byte>> parts);

}  // namespace labbench::kernels
