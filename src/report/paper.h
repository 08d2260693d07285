#pragma once

#include <filesystem>

namespace labbench {

// Writes all that the sweep file's `report:` asks for, or on any error nothing. Returns the folder.
std::filesystem::path write_paper_parts(const std::filesystem::path& sweep_file,
                                        const std::filesystem::path& other_folder);

}  // namespace labbench
