#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "src/sweep/yaml_tree.h"

// Copies of a sweep file that are fit to keep with its results.
namespace labbench {

inline constexpr std::string_view kWithheld = "(withheld)";

// Gets the keys that lead to a node, and may change it. False drops its member.
using Editor = std::function<bool(std::span<const std::string> keys, yaml::Node& node)>;
yaml::Node edited(const yaml::Node& root, const Editor& edit);

// With no anchors or device commands, and of `env` only the values of search paths and of the
// libraries' own settings.
yaml::Node without_secrets(const yaml::Node& root);

// Whether the two differ in nothing but `report:` and what without_secrets leaves out.
bool measure_the_same(const yaml::Node& one, const yaml::Node& other);

}  // namespace labbench
