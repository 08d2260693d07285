#include "agent/protocol/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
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

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool await_events(int fd, short events, Clock::time_point deadline) {
  using std::chrono::milliseconds;
  do {
    const auto left = std::chrono::ceil<milliseconds>(deadline - Clock::now());
    const auto wait = std::clamp<milliseconds>(left, milliseconds(0), std::chrono::hours(1));
    pollfd watched{.fd = fd, .events = events};
    if (poll(&watched, 1, static_cast<int>(wait.count())) > 0) return true;
  } while (Clock::now() < deadline);
  return false;
}

std::size_t DescriptorStream::read(std::span<char> into, Clock::time_point deadline) {
  while (await_events(input_, POLLIN, deadline)) {
    const ssize_t count = ::read(input_, into.data(), into.size());
    if (count > 0) return static_cast<std::size_t>(count);
    if (count == 0 || (errno != EINTR && errno != EAGAIN)) throw LinkLost("the stream ended");
  }
  return 0;
}

std::size_t DescriptorStream::write(std::string_view bytes, Clock::time_point deadline) {
  while (await_events(output_, POLLOUT, deadline)) {
    // No more than this is sure to fit, so the call cannot block.
    const ssize_t count =
        ::write(output_, bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF));
    if (count > 0) return static_cast<std::size_t>(count);
    if (errno != EINTR && errno != EAGAIN) throw LinkLost("the stream ended");
  }
  return 0;
}

}  // namespace labbench
