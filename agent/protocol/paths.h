#pragma once

#include <filesystem>

namespace labbench {

// Whether a name, taken from some folder, is of something in or below that folder.
inline bool stays_inside(const std::filesystem::path& name) {
  const std::filesystem::path normal = name.lexically_normal();
  return !normal.empty() && normal.is_relative() && *normal.begin() != "..";
}

}  // namespace labbench
