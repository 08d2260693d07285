#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string_view>

namespace labbench {

using Clock = std::chrono::steady_clock;
inline constexpr Clock::time_point kNever = Clock::time_point::max();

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
  virtual void write(std::string_view bytes) = 0;
};

}  // namespace labbench
