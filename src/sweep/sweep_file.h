#pragma once

#include <filesystem>

#include "src/sweep/plan.h"
#include "src/sweep/yaml_tree.h"

namespace labbench {

// The campaign's folder, for which none of its inputs need be there. Throws InputError.
std::filesystem::path output_of(const yaml::Node& root, const std::filesystem::path& file);

// Checks the whole file and expands it, touching no device. Throws InputError.
Plan plan_from(const yaml::Node& root, const std::filesystem::path& file,
               const std::filesystem::path& other_output = {});
Plan read_sweep_file(const std::filesystem::path& file,
                     const std::filesystem::path& other_output = {});

}  // namespace labbench
