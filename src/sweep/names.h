#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "src/sweep/yaml_tree.h"

namespace labbench {

inline constexpr std::size_t kMostNames = 1000;

// A section such as `devices:` that maps the user's own names to mappings. Names are looked up
// without regard to case, so they must differ from each other, and from `taken`, in more than that.
std::vector<std::pair<std::string, const yaml::Node*>> read_named_entries(
    const yaml::Node& section, const std::string& noun, const std::vector<std::string>& taken);

// Axes, metrics and labels become columns of an export, beside labbench's own. Adds it to `taken`.
std::string read_column_name(const yaml::Node& key, std::set<std::string>& taken);

// A name as one step of a path, from which it cannot escape and where it is not hidden.
std::string folder_name(const std::string& name);

}  // namespace labbench
