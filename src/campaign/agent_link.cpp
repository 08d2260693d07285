#include "src/campaign/agent_link.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace labbench {
namespace {

template <class Expected>
Expected expect(Reply reply) {
  if (auto* expected = std::get_if<Expected>(&reply)) return std::move(*expected);
  throw LinkLost("the agent answered out of turn");
}

void expect_count(std::size_t got, std::size_t wanted) {
  if (got != wanted) throw LinkLost("the agent answered for the wrong number of runs");
}

}  // namespace

AgentLink::AgentLink(std::unique_ptr<ByteStream> stream, const Fields& variables,
                     std::function<void()> while_waiting)
    : stream_(std::move(stream)), channel_(*stream_), while_waiting_(std::move(while_waiting)) {
  channel_.send(encode(Request(Hello{.variables = variables})));
  environment_ = expect<Welcome>(receive()).environment;
}

Reply AgentLink::receive() {
  std::optional<std::string> message;
  while (!message) {
    while_waiting_();
    message = channel_.receive(Clock::now() + std::chrono::milliseconds(100));
  }
  Reply reply;
  try {
    reply = decode_reply(*message);
  } catch (const std::exception& error) {
    throw LinkLost(std::string("the agent sent something unknown: ") + error.what());
  }
  if (const auto* failure = std::get_if<Failure>(&reply)) throw LinkLost(failure->detail);
  return reply;
}

std::vector<Finding> AgentLink::inspect(const std::vector<const RunSpec*>& runs) {
  constexpr std::size_t kRunsAMessage = 1000;
  std::vector<Finding> findings;
  while (findings.size() < runs.size()) {
    Inspect request;
    for (std::size_t at = findings.size(); at < runs.size() && request.runs.size() < kRunsAMessage;
         ++at) {
      request.runs.push_back(*runs[at]);
    }
    const std::size_t count = request.runs.size();
    channel_.send(encode(Request(std::move(request))));
    auto answer = expect<Inspection>(receive());
    expect_count(answer.findings.size(), count);
    std::ranges::move(answer.findings, std::back_inserter(findings));
  }
  return findings;
}

void AgentLink::open_heat(const OpenHeat& heat, const std::function<void()>& on_queued) {
  runs_in_heat_ = heat.runs.size();
  channel_.send(encode(Request(heat)));
  Reply reply = receive();
  if (std::holds_alternative<Waiting>(reply)) {
    on_queued();
    reply = receive();
  }
  expect<HeatOpened>(std::move(reply));
}

std::vector<RunResult> AgentLink::run_round() {
  channel_.send(encode(Request(RunRound{})));
  auto done = expect<RoundDone>(receive());
  expect_count(done.results.size(), runs_in_heat_);
  for (const RunResult& result : done.results) {
    if (!result.failure && !result.round) throw LinkLost("the agent sent an empty round");
  }
  return std::move(done.results);
}

void AgentLink::close_heat() { channel_.send(encode(Request(CloseHeat{}))); }

}  // namespace labbench
