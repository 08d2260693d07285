#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "agent/protocol/run_spec.h"
#include "src/sweep/shelf.h"
#include "src/sweep/yaml_tree.h"

namespace labbench {

// The `kernels:` of a sweep file's top level. The shelf gets to see every library that they name.
std::map<std::string, KernelDefinition> read_kernel_definitions(const yaml::Node& root,
                                                                const std::filesystem::path& folder,
                                                                Shelf& shelf);

}  // namespace labbench
