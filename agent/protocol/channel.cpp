#include "agent/protocol/channel.h"

#include <xxhash.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace labbench {
namespace {

static_assert(std::endian::native == std::endian::little);

// srun, for one, holds output back until a line ends.
constexpr char kEnd = '\n';

struct Header {
  std::array<char, 4> magic{'L', 'B', 'F', '1'};
  std::uint32_t length = 0;
  std::uint32_t message_checksum = 0;
  // Of the fields above. Without it a damaged length would be waited for.
  std::uint32_t header_checksum = 0;

  [[nodiscard]] std::uint32_t checksum() const {
    return XXH32(this, offsetof(Header, header_checksum), 0);
  }
};

}  // namespace

void Channel::send(std::string_view message, const Tick& while_stalled) {
  if (message.size() > kMostMessageBytes) throw LinkLost("a message is too long to send");
  Header header{.length = static_cast<std::uint32_t>(message.size()),
                .message_checksum = XXH32(message.data(), message.size(), 0)};
  header.header_checksum = header.checksum();
  write_fully(
      stream_,
      std::string(reinterpret_cast<const char*>(&header), sizeof header).append(message) + kEnd,
      while_stalled);
}

bool Channel::fill(std::size_t bytes, Clock::time_point deadline) {
  std::array<char, 16384> chunk;
  while (pending_.size() < bytes) {
    const std::size_t count = stream_.read(chunk, deadline);
    if (count == 0) return false;
    pending_.append(chunk.data(), count);
  }
  return true;
}

std::optional<std::string> Channel::receive(Clock::time_point deadline) {
  Header header;
  if (!fill(sizeof header, deadline)) return std::nullopt;
  std::memcpy(&header, pending_.data(), sizeof header);
  if (header.header_checksum != header.checksum() || header.length > kMostMessageBytes) {
    throw LinkLost("the stream holds something that is not a message");
  }
  if (!fill(sizeof header + header.length + 1, deadline)) return std::nullopt;
  std::string message = pending_.substr(sizeof header, header.length);
  const char end = pending_[sizeof header + header.length];
  pending_.erase(0, sizeof header + header.length + 1);
  if (end != kEnd || header.message_checksum != XXH32(message.data(), message.size(), 0)) {
    throw LinkLost("a message was damaged on its way");
  }
  return message;
}

}  // namespace labbench
