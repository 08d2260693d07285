#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace labbench {

// The names, as a sweep file in `folder` would give them, that a path or a glob stands for. `**/`
// is any folders. Throws InputError if a glob matches nothing.
std::vector<std::string> files_matching(const std::filesystem::path& folder,
                                        const std::string& pattern);

}  // namespace labbench
