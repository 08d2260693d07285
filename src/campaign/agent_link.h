#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "agent/protocol/channel.h"
#include "agent/protocol/messages.h"

namespace labbench {

// The host's side of the conversation in messages.h. Whatever goes wrong with the agent or the
// stream is a LinkLost, after which the link is of no use.
class AgentLink {
 public:
  // `while_waiting` is called some ten times a second while an answer is due, and may throw.
  AgentLink(std::unique_ptr<ByteStream> stream, const Fields& variables,
            std::function<void()> while_waiting);

  [[nodiscard]] const Environment& environment() const { return environment_; }

  std::vector<Finding> inspect(const std::vector<const RunSpec*>& runs);

  // `on_queued` is called if another agent is measuring on that machine, which is then awaited.
  void open_heat(const OpenHeat& heat, const std::function<void()>& on_queued);
  std::vector<RunResult> run_round();
  void close_heat();

 private:
  Reply receive();

  std::unique_ptr<ByteStream> stream_;
  Channel channel_;
  std::function<void()> while_waiting_;
  Environment environment_;
  std::size_t runs_in_heat_ = 0;
};

}  // namespace labbench
