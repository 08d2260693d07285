#include "src/transport/agents.h"

namespace labbench {

std::filesystem::path agent_file(const AgentKind& kind) {
  static const std::filesystem::path kFolder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
      "libexec/labbench";
  return kFolder / ("labbench-agent-" + kind.arch + "-" + kind.linkage);
}

std::vector<AgentKind> agents_for(const std::string& machine) {
  if (machine == "x86_64") return {{"x86_64", "dynamic"}, {"x86_64", "static"}};
  // 32-bit Raspberry Pi OS boots a 64-bit kernel on a Pi 4 or 5, which runs the static agent.
  if (machine == "aarch64")
    return {{"aarch64", "dynamic"}, {"aarch64", "static"}, {"armhf", "static"}};
  if (machine == "armv7l" || machine == "armv8l") return {{"armhf", "static"}};
  return {};
}

std::string loader_of(const AgentKind& kind) {
  return kind.arch == "x86_64" ? "/lib64/ld-linux-x86-64.so.2" : "/lib/ld-linux-aarch64.so.1";
}

}  // namespace labbench
