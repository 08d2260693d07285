#include "analysis/environment_change.h"

#include <utility>

#include "agent/protocol/sha256.h"

namespace labbench {
namespace {

std::vector<std::pair<std::string_view, std::string>> traits(const Environment& environment) {
  return {{"the host name", environment.hostname},
          {"the node", environment.node.value_or("")},
          {"the device's env", environment.variables_sha256.value_or("")},
          {"the CPU", environment.cpu_model + " " + environment.isa},
          {"the usable CPUs", environment.cpus},
          {"the CPU quota", std::to_string(environment.cpu_quota_cores.value_or(0))},
          {"the huge page setting", environment.transparent_huge_pages.value_or("")},
          {"the OS", environment.os},
          {"the OS kernel", environment.os_kernel},
          {"the agent build", environment.agent_sha256}};
}

}  // namespace

std::vector<std::string_view> differences(const Environment& before, const Environment& after) {
  const auto old_traits = traits(before);
  const auto new_traits = traits(after);
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < old_traits.size(); ++at) {
    if (old_traits[at] != new_traits[at]) names.push_back(old_traits[at].first);
  }
  return names;
}

std::string environment_id(const Environment& environment) {
  std::string text;
  for (const auto& [name, value] : traits(environment)) text += value + "\n";
  return sha256(text).substr(0, 8);
}

}  // namespace labbench
