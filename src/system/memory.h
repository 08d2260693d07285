#pragma once

#include <cstdint>
#include <string>

namespace labbench {

// The host holds at most half of the memory that it may use, whatever devices send or folders hold.
// Throws std::system_error, which starts with `what`, if `bytes` more would pass that.
void require_room(std::uint64_t bytes, const std::string& what);

// From here on, an allocation past that half fails. Programs that are started later inherit it, so
// it is for when no agent is to be started.
void cap_memory();

}  // namespace labbench
