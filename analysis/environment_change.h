#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/environment.h"

// The parts of an environment whose change makes old and new times incomparable.
namespace labbench {

// Such as "the agent build" or "the OS kernel".
std::vector<std::string_view> differences(const Environment& before, const Environment& after);

// Equal for two environments that have no differences.
std::string environment_id(const Environment& environment);

}  // namespace labbench
