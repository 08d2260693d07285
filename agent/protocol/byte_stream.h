#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "agent/protocol/clock.h"

namespace labbench {

// The other end is gone, or what it sent cannot be trusted.
struct LinkLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// All that the host needs from a transport to talk to an agent. Both calls throw LinkLost.
class ByteStream {
 public:
  virtual ~ByteStream() = default;
  // Returns 0 only if the deadline passed with nothing to read.
  virtual std::size_t read(std::span<char> into, Clock::time_point deadline) = 0;
  // Returns how much it took: 0 only if the deadline passed with no room.
  virtual std::size_t write(std::string_view bytes, Clock::time_point deadline) = 0;
};

// Called some ten times a second during a wait. It ends the wait by throwing.
using Tick = std::function<void()>;
inline constexpr double kTickS = 0.1;

inline void write_fully(ByteStream& stream, std::string_view bytes, const Tick& while_stalled) {
  while (!bytes.empty()) {
    const std::size_t count = stream.write(bytes, after_seconds(kTickS));
    if (count == 0 && while_stalled) while_stalled();
    bytes.remove_prefix(count);
  }
}

}  // namespace labbench
