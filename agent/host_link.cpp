#include "agent/host_link.h"

#include <thread>

#include "agent/system/this_process.h"

namespace labbench::agent {

HostLink::HostLink(ByteStream& stream) : channel_(stream) {
  std::thread([this] { listen(); }).detach();
}

void HostLink::listen() {
  try {
    while (const auto message = channel_.receive(after_seconds(kAgentPatienceS))) {
      Request request = decode_request(*message);
      if (std::holds_alternative<Heartbeat>(request)) continue;
      const std::lock_guard lock(queueing_);
      requests_.push_back(std::move(request));
      queued_.notify_one();
    }
  } catch (const std::exception&) {
    end_at_once();  // the host finds that out, if it is still there
  }
  end_at_once();
}

Request HostLink::receive() {
  std::unique_lock lock(queueing_);
  queued_.wait(lock, [&] { return !requests_.empty(); });
  Request request = std::move(requests_.front());
  requests_.pop_front();
  return request;
}

void HostLink::send(const Reply& reply) {
  const std::string message = encode(reply);
  const std::lock_guard lock(sending_);
  try {
    channel_.send(message);
  } catch (const LinkLost&) {
    end_at_once();
  }
}

void HostLink::start_heartbeats(double interval_s) {
  std::thread([this, interval_s] {
    while (true) {
      std::this_thread::sleep_until(after_seconds(interval_s));
      send(Heartbeat{});
    }
  }).detach();
}

}  // namespace labbench::agent
