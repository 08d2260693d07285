#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace labbench {

struct AgentKind {
  std::string arch;     // x86_64, aarch64 or armhf
  std::string linkage;  // dynamic or static
};

// Where it is on the host, if it has been built.
std::filesystem::path agent_file(const AgentKind& kind);

// What a machine whose `uname -m` says this may be able to execute, best first.
std::vector<AgentKind> agents_for(const std::string& machine);

// The file without which the dynamic agent cannot start.
std::string loader_of(const AgentKind& kind);

}  // namespace labbench
