#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "agent/protocol/byte_stream.h"

namespace labbench {

// Whole messages over a byte stream. Each carries its length and a checksum, so one that was cut
// short or damaged is a LinkLost and never a result.
class Channel {
 public:
  static constexpr std::size_t kMostMessageBytes = std::size_t{64} << 20;

  explicit Channel(ByteStream& stream) : stream_(stream) {}

  void send(std::string_view message, const Tick& while_stalled = {});
  // Empty if the deadline passed. Nothing is lost by that, and it can be called again.
  std::optional<std::string> receive(Clock::time_point deadline);
  std::string receive() { return receive(kNever).value(); }

  // Of a message that is still arriving.
  [[nodiscard]] std::size_t pending_bytes() const { return pending_.size(); }

 private:
  bool fill(std::size_t bytes, Clock::time_point deadline);

  ByteStream& stream_;
  std::string pending_;
};

}  // namespace labbench
