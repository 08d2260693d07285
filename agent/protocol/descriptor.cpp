#include "agent/protocol/descriptor.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace labbench {

void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::pair<Descriptor, Descriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot make a socket pair");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

std::size_t DescriptorStream::read(std::span<char> into, Clock::time_point deadline) {
  using std::chrono::milliseconds;
  while (true) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - Clock::now());
    const auto wait = std::clamp<milliseconds>(left, milliseconds(0), std::chrono::hours(1));
    pollfd watched{.fd = input_, .events = POLLIN};
    if (poll(&watched, 1, static_cast<int>(wait.count())) > 0) {
      const ssize_t count = ::read(input_, into.data(), into.size());
      if (count > 0) return static_cast<std::size_t>(count);
      if (count == 0 || errno != EINTR) throw LinkLost("the stream ended");
    } else if (Clock::now() >= deadline) {
      return 0;
    }
  }
}

void DescriptorStream::write(std::string_view bytes) {
  if (!write_all(output_, bytes)) throw LinkLost("the stream ended");
}

}  // namespace labbench
