#pragma once

#include <string>
#include <utility>

#include "agent/protocol/byte_stream.h"

namespace labbench {

// Throws std::system_error for errno.
[[noreturn]] void throw_errno(const std::string& what);

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_ = -1;
};

// Two connected ends, both closed on exec.
std::pair<Descriptor, Descriptor> make_socket_pair();

// The end to read, then the end to write, both closed on exec.
std::pair<Descriptor, Descriptor> make_pipe();

// Whether poll reports any of `events`, or an error or a hang-up, by the deadline.
bool await_events(int fd, short events, Clock::time_point deadline);

// Writes everything, or returns false with errno set.
bool write_all(int fd, std::string_view bytes);

// A stream over descriptors that someone else owns. The process must ignore SIGPIPE.
class DescriptorStream final : public ByteStream {
 public:
  DescriptorStream(int input, int output) : input_(input), output_(output) {}
  std::size_t read(std::span<char> into, Clock::time_point deadline) override;
  std::size_t write(std::string_view bytes, Clock::time_point deadline) override;

 private:
  int input_;
  int output_;
};

}  // namespace labbench
