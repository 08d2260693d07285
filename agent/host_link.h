#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "agent/protocol/channel.h"
#include "agent/protocol/messages.h"

namespace labbench::agent {

// The agent's end of the stream. A thread of its own listens, so that the process ends as soon as
// the host is gone or silent, whatever the agent is doing then. It must live until the process
// ends.
class HostLink {
 public:
  explicit HostLink(ByteStream& stream);

  // Never a Heartbeat.
  Request receive();
  void send(const Reply& reply);
  void start_heartbeats(double interval_s);

 private:
  [[noreturn]] void listen();

  Channel channel_;
  std::mutex sending_;
  std::mutex queueing_;
  std::condition_variable queued_;
  std::deque<Request> requests_;
};

}  // namespace labbench::agent
