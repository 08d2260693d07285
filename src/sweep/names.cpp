#include "src/sweep/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "analysis/command_metrics.h"
#include "src/sweep/values.h"

namespace labbench {

std::vector<std::pair<std::string, const yaml::Node*>> read_named_entries(
    const yaml::Node& section, const std::string& noun, const std::vector<std::string>& taken) {
  if (section.kind != yaml::Node::Kind::map && section.kind != yaml::Node::Kind::null) {
    section.refuse(
        fmt::format("here {0}s are defined, each as `NAME: {{...}}`; to choose among "
                    "them, put the list in a sweep",
                    noun));
  }
  if (section.members.size() > kMostNames) {
    section.refuse(fmt::format("a file can define {} {}s at most", kMostNames, noun));
  }
  std::set<std::string> used(taken.begin(), taken.end());
  std::vector<std::pair<std::string, const yaml::Node*>> entries;
  for (const auto& [key, value] : section.members) {
    const std::string name = key->read_with(
        noun, [&](std::string_view text) { return read_name("a " + noun + "'s name", text); });
    if (!used.insert(lower_case(name)).second) {
      key->refuse(
          fmt::format("there is already a {} {}; choose another name", noun, in_quotes(name)));
    }
    static_cast<void>(value->map(noun + " " + in_quotes(name)));
    entries.emplace_back(name, value.get());
  }
  return entries;
}

std::string read_column_name(const yaml::Node& key, std::set<std::string>& taken) {
  const std::string& name = key.text;
  const bool plain = std::ranges::all_of(name, [](unsigned char letter) {
    return std::islower(letter) != 0 || std::isdigit(letter) != 0 || letter == '_';
  });
  if (!plain || name.empty() || name.size() > 40) {
    key.refuse(in_quotes(name) + " must be up to 40 lower-case letters, digits and underscores");
  }
  if (is_reserved_name(name) || name.ends_with("_lo") || name.ends_with("_hi") ||
      !taken.insert(name).second) {
    key.refuse(in_quotes(name) + " already names another column; choose another name");
  }
  return name;
}

std::string folder_name(const std::string& name) {
  std::string folder;
  for (const char letter : name) {
    const bool is_special = letter == '/' || letter == '\0' || (letter == '.' && folder.empty());
    folder +=
        is_special ? fmt::format("%{:02X}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return folder;
}

}  // namespace labbench
