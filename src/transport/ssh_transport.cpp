#include <algorithm>
#include <array>
#include <utility>

#include "src/transport/bootstrap.h"
#include "src/transport/ssh_session.h"
#include "src/transport/tail.h"

namespace labbench {
namespace {

// `sh` on the device. The session owns the channel.
class SshStream final : public DeviceStream {
 public:
  SshStream(SshSession session, double timeout_s, const Tick& tick)
      : session_(std::move(session)), channel_(ssh_channel_new(session_.get())) {
    const auto succeeds = [&](const std::function<int()>& step) {
      return repeat_while(SSH_AGAIN, session_.get(), timeout_s, tick, step) == SSH_OK;
    };
    if (channel_ == nullptr || !succeeds([&] { return ssh_channel_open_session(channel_); }) ||
        !succeeds([&] { return ssh_channel_request_exec(channel_, "exec sh"); })) {
      throw LinkLost(std::string("cannot start sh there: ") + ssh_get_error(session_.get()));
    }
  }

  std::size_t read(std::span<char> into, Clock::time_point deadline) override {
    read_complaints();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const int count =
        ssh_channel_read_timeout(channel_, into.data(), static_cast<std::uint32_t>(into.size()), 0,
                                 static_cast<int>(std::clamp<std::int64_t>(left, 1, 3'600'000)));
    if (count > 0) return static_cast<std::size_t>(count);
    // A timeout and the end of the stream both read as 0.
    require_open(count);
    return 0;
  }

  std::size_t write(std::string_view bytes, Clock::time_point deadline) override {
    // With no room in the window, libssh would block for as long as it likes.
    while (ssh_channel_window_size(channel_) == 0) {
      if (Clock::now() >= deadline) return 0;
      read_complaints();
      require_open(ssh_channel_poll_timeout(channel_, 2, 1));
    }
    const auto size =
        std::min<std::size_t>({bytes.size(), ssh_channel_window_size(channel_), 32768});
    const int count = ssh_channel_write(channel_, bytes.data(), static_cast<std::uint32_t>(size));
    require_open(count);
    return static_cast<std::size_t>(std::max(count, 0));
  }

  std::string take_complaints() override {
    read_complaints();
    return complaints_.take();
  }

 private:
  void require_open(int result) const {
    if (result == SSH_ERROR || ssh_is_connected(session_.get()) == 0)
      throw LinkLost("the SSH connection broke");
    if (ssh_channel_is_eof(channel_) != 0 || ssh_channel_is_closed(channel_) != 0)
      throw LinkLost("the stream ended");
  }

  // Left unread, they would use up the channel's window.
  void read_complaints() {
    std::array<char, 65536> chunk;
    const int count = ssh_channel_read_nonblocking(channel_, chunk.data(), chunk.size(), 1);
    if (count > 0) complaints_.add({chunk.data(), static_cast<std::size_t>(count)});
  }

  SshSession session_;
  ssh_channel channel_;
  Tail complaints_;
};

class SshTransport final : public Transport {
 public:
  SshTransport(const Device& device, Watcher watcher)
      : device_(device), watcher_(std::move(watcher)) {}

  Connection connect(const Inputs& inputs) override {
    auto shell =
        std::make_unique<SshStream>(open_ssh_session(std::get<SshAccess>(device_.access),
                                                     device_.connect_timeout_s, watcher_.tick),
                                    device_.connect_timeout_s, watcher_.tick);
    return start_agent(std::move(shell), device_, inputs, watcher_);
  }

 private:
  const Device& device_;
  Watcher watcher_;
};

}  // namespace

std::unique_ptr<Transport> make_ssh_transport(const Device& device, const Watcher& watcher) {
  return std::make_unique<SshTransport>(device, watcher);
}

}  // namespace labbench
