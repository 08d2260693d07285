#include "src/campaign/agent_link.h"

#include <algorithm>
#include <ctime>
#include <iterator>
#include <system_error>
#include <utility>

#include "agent/protocol/json_size.h"
#include "agent/protocol/units.h"
#include "src/system/memory.h"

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

// The steady clock stands still while the machine is suspended.
double total_sleep_s() {
  timespec boot{};
  clock_gettime(CLOCK_BOOTTIME, &boot);
  return static_cast<double>(boot.tv_sec) + static_cast<double>(boot.tv_nsec) / 1e9 -
         seconds_since({});
}

}  // namespace

AgentLink::AgentLink(Connection connection, const Device& device, Tick tick)
    : connection_(std::move(connection)),
      channel_(*connection_.stream),
      tick_(std::move(tick)),
      dead_after_s_(device.dead_after_s) {
  Fields host_files;
  for (const auto& [sha256, path] : connection_.files_in_place) {
    host_files.set(sha256, std::filesystem::absolute(path).string());
  }
  try {
    send(Hello{kProtocolVersion, device.variables, device.workdir, connection_.cache_folder,
               host_files, dead_after_s_});
    welcome_ = expect<Welcome>(receive());
  } catch (const LinkLost& lost) {
    throw LinkLost("the agent did not start: " + std::string(lost.what()) + ". " +
                   take_complaints());
  }
  welcome_.environment.node = connection_.node;
}

void AgentLink::send(const Request& request) {
  double stalled_s = 0;
  channel_.send(encode(request), [&] {
    tick_();
    stalled_s += kTickS;
    if (stalled_s > dead_after_s_) throw LinkLost("it stopped reading");
  });
  last_sent_ = Clock::now();
}

// The rounds before and after a long break are not one heat.
void AgentLink::require_no_sleep() {
  const bool slept = total_sleep_s() - slept_s_ > 1 || seconds_since(last_awake_) > dead_after_s_;
  if (runs_in_heat_ > 0 && slept) throw LinkLost("the host was asleep or stopped");
  slept_s_ = total_sleep_s();
  last_awake_ = Clock::now();
}

std::optional<Reply> AgentLink::poll(Clock::time_point deadline) {
  tick_();
  const std::size_t pending_bytes = channel_.pending_bytes();
  const std::optional<std::string> message = channel_.receive(deadline);
  require_no_sleep();
  if (message || channel_.pending_bytes() != pending_bytes) last_heard_ = Clock::now();
  if (seconds_since(last_heard_) > dead_after_s_)
    throw LinkLost("it was silent for " + duration_text(dead_after_s_));
  if (seconds_since(last_sent_) > dead_after_s_ / kHeartbeatsBeforeDead) send(Heartbeat{});
  if (!message) return std::nullopt;
  Reply reply;
  try {
    require_room(json::require_modest(*message).bytes, "its results cannot be held");
    reply = decode_reply(*message);
  } catch (const std::system_error& error) {
    throw LinkLost(error.what());
  } catch (const std::exception& error) {
    throw LinkLost(std::string("the agent sent something unknown: ") + error.what());
  }
  if (const auto* failure = std::get_if<Failure>(&reply))
    throw LinkLost(failure->detail.substr(0, 2000));
  if (holds_alternative<Heartbeat>(reply)) return std::nullopt;
  return reply;
}

Reply AgentLink::receive() {
  while (true) {
    if (auto reply = poll(after_seconds(kTickS))) return std::move(*reply);
  }
}

void AgentLink::keep_alive() {
  if (poll(Clock::now())) throw LinkLost("the agent spoke out of turn");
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
    send(std::move(request));
    auto answer = expect<Inspection>(receive());
    expect_count(answer.findings.size(), count);
    std::ranges::move(answer.findings, std::back_inserter(findings));
  }
  return findings;
}

SensorFacts AgentLink::list_sensors() {
  send(ListSensors{});
  return expect<SensorList>(receive()).sensors;
}

void AgentLink::open_heat(const OpenHeat& heat, const std::function<void()>& on_queued) {
  send(heat);
  Reply reply = receive();
  if (std::holds_alternative<Waiting>(reply)) {
    on_queued();
    reply = receive();
  }
  expect<HeatOpened>(std::move(reply));
  runs_in_heat_ = heat.runs.size();
}

std::vector<RunResult> AgentLink::run_round() {
  send(RunRound{});
  auto done = expect<RoundDone>(receive());
  expect_count(done.results.size(), runs_in_heat_);
  for (const RunResult& result : done.results) {
    if (!result.failure && !result.round) throw LinkLost("the agent sent an empty round");
  }
  return std::move(done.results);
}

void AgentLink::close_heat() {
  runs_in_heat_ = 0;
  send(CloseHeat{});
}

}  // namespace labbench
