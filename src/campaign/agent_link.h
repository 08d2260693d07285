#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/protocol/channel.h"
#include "agent/protocol/messages.h"
#include "src/transport/transport.h"

namespace labbench {

// The host's side of the conversation in messages.h. Whatever goes wrong with the agent or the
// stream, silence included, is a LinkLost, after which the link is of no use.
class AgentLink {
 public:
  AgentLink(Connection connection, const Device& device, Tick tick);

  [[nodiscard]] const Environment& environment() const { return welcome_.environment; }
  [[nodiscard]] const std::string& machine_id() const { return welcome_.machine_id; }
  std::string take_complaints() { return connection_.stream->take_complaints(); }

  // For while the link is idle: call it at least once a second.
  void keep_alive();

  std::vector<Finding> inspect(const std::vector<const RunSpec*>& runs);
  SensorFacts list_sensors();

  // `on_queued` is called if another agent is measuring on that machine, which is then awaited.
  void open_heat(const OpenHeat& heat, const std::function<void()>& on_queued);
  std::vector<RunResult> run_round();
  void close_heat();

 private:
  void send(const Request& request);
  // Empty if nothing but heartbeats came by the deadline.
  std::optional<Reply> poll(Clock::time_point deadline);
  Reply receive();
  void require_no_sleep();

  Connection connection_;
  Channel channel_;
  Tick tick_;
  double dead_after_s_;
  Welcome welcome_;
  Clock::time_point last_sent_ = Clock::now();
  Clock::time_point last_heard_ = Clock::now();
  std::size_t runs_in_heat_ = 0;  // 0 between heats
  double slept_s_ = 0;
  Clock::time_point last_awake_;
};

}  // namespace labbench
