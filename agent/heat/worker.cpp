#include "agent/heat/worker.h"

#include <csignal>
#include <cstring>

#include "agent/protocol/units.h"
#include "agent/system/files.h"

namespace labbench::agent {
namespace {

// A reply starts with this, or with a Reason and goes on with the detail.
constexpr char kAnswered = '=';
// For what a worker does around the calls that the timeout is about.
constexpr double kGraceS = 1;

std::vector<int> with_first(int first, std::vector<int> rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

Failure any_current_failure() {
  try {
    return current_failure();
  } catch (const std::exception& error) {
    return {Reason::error, error.what()};
  }
}

}  // namespace

Worker::Worker(const Bench& bench, std::string_view workload, std::vector<int> descriptors)
    : machine_(bench.machine),
      earlier_kills_(machine_.out_of_memory_kills()),
      ends_(make_socket_pair()),
      process_({bench.worker_program, "worker", std::string(workload)},
               with_first(ends_.second.get(), std::move(descriptors))),
      stream_(ends_.first.get(), ends_.first.get()),
      channel_(stream_) {
  ends_.second = Descriptor();  // or its death would not end the stream
}

std::string Worker::ask(std::string_view request, double timeout_s, std::string_view doing) {
  std::optional<std::string> reply;
  try {
    process_.resume();
    channel_.send(request);
    reply = channel_.receive(after_seconds(timeout_s + kGraceS));
  } catch (const LinkLost&) {
    explain_death(doing);
  }
  if (!reply) fail_as_overdue(doing, timeout_s);
  process_.stop();
  if (reply->at(0) != kAnswered)
    throw RunFailure(static_cast<Reason>((*reply)[0]), reply->substr(1));
  return reply->substr(1);
}

void Worker::explain_death(std::string_view doing) {
  const std::string during = " during " + std::string(doing);
  const auto end = process_.await_end();
  if (!end) throw RunFailure(Reason::crashed, "the worker broke its link to the agent" + during);
  const Failure failure = failure_of("the worker", *end, Reason::crashed);
  throw RunFailure(failure.reason, failure.detail + during);
}

Failure Worker::failure_of(const std::string& who, ChildProcess::End end, Reason on_exit) const {
  // A shell passes on its child's SIGKILL as an exit status.
  const bool was_killed = end.signal == SIGKILL || end.exit_status == 128 + SIGKILL;
  if (was_killed && machine_.out_of_memory_kills() != earlier_kills_) {
    return {Reason::out_of_memory, "the system ran out of memory and killed " + who};
  }
  if (end.signal == 0)
    return {on_exit, who + " exited with status " + std::to_string(end.exit_status)};
  return {Reason::crashed, who + " died of signal " + std::to_string(end.signal) + " (" +
                               strsignal(end.signal) + ")"};
}

void Worker::require_success(const std::string& name, const ProgramEnd& end) const {
  if (end.start_error != 0) {
    throw RunFailure(Reason::unsupported,
                     "cannot execute " + name + ": " + std::strerror(end.start_error) +
                         "; is it built for this device, or a script with a #! line?");
  }
  if (end.signal == 0 && end.exit_status == 0) return;
  const Failure failure = failure_of(name, {end.exit_status, end.signal}, Reason::error);
  throw RunFailure(failure.reason,
                   failure.detail + (end.complaints.empty() ? "" : ": " + end.complaints));
}

void Worker::note_memory(Round& round) const {
  const std::string usage = read_text("/proc/" + std::to_string(process_.pid()) + "/smaps_rollup");
  round.huge_page_bytes = kilobyte_value_in_bytes(usage, "AnonHugePages");
  round.resident_bytes = kilobyte_value_in_bytes(usage, "Rss");
}

void fail_as_overdue(std::string_view doing, double timeout_s) {
  throw RunFailure(Reason::timeout, std::string(doing) + " took longer than " +
                                        duration_text(timeout_s) +
                                        "; if it is only slow, raise `timeout`");
}

void serve_agent(const Answer& answer) {
  DescriptorStream stream(ChildProcess::kFirstInherited, ChildProcess::kFirstInherited);
  Channel channel(stream);
  while (true) {
    const std::string request = channel.receive();
    std::string reply;
    try {
      reply = kAnswered + answer(request);
    } catch (...) {
      const Failure failure = any_current_failure();
      reply = static_cast<char>(failure.reason) + failure.detail;
    }
    channel.send(reply);
  }
}

}  // namespace labbench::agent
