#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/protocol/fields.h"
#include "src/sweep/yaml_tree.h"

namespace labbench {

struct Device {
  std::string name;
  std::filesystem::path folder;  // the sweep file's, which relative paths start from
  std::string agent = "dynamic";
  Fields variables;
};

// From the sweep file's `devices:`, which may be absent.
std::vector<Device> read_devices(const yaml::Node* section, const std::filesystem::path& folder);

}  // namespace labbench
