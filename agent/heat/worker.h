#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/heat/runner.h"
#include "agent/protocol/channel.h"
#include "agent/protocol/descriptor.h"
#include "agent/system/child_process.h"
#include "agent/system/program.h"

namespace labbench::agent {

// The agent's handle on a worker: the agent's own program, started anew, which runs only while it
// is answering a request. The process is killed with the handle.
class Worker {
 public:
  // Where the worker finds the `descriptors` that it was given.
  static constexpr int kFirstDescriptor = ChildProcess::kFirstInherited + 1;

  Worker(const Bench& bench, std::string_view workload, std::vector<int> descriptors = {});

  // A worker that fails, dies or overruns becomes a RunFailure. `doing` is for its message.
  std::string ask(std::string_view request, double timeout_s, std::string_view doing);

  // Of a program that the worker ran. Throws a RunFailure.
  void require_success(const std::string& name, const ProgramEnd& end) const;

  void note_memory(Round& round) const;

 private:
  // For the worker, or something that it started. `on_exit` is the reason if no signal ended it.
  [[nodiscard]] Failure failure_of(const std::string& who, ChildProcess::End end,
                                   Reason on_exit) const;
  [[noreturn]] void explain_death(std::string_view doing);

  const Machine& machine_;
  std::optional<std::uint64_t> earlier_kills_;
  std::pair<Descriptor, Descriptor> ends_;
  ChildProcess process_;
  DescriptorStream stream_;
  Channel channel_;
};

// Throws the RunFailure for something that took longer than `timeout_s`.
[[noreturn]] void fail_as_overdue(std::string_view doing, double timeout_s);

// The worker's side: answers requests until it is killed.
using Answer = std::function<std::string(const std::string& request)>;
void serve_agent(const Answer& answer);

}  // namespace labbench::agent
