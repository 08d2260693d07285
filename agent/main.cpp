#include <unistd.h>

#include <cstdio>
#include <string>
#include <vector>

#include "agent/protocol/descriptor.h"
#include "agent/server.h"
#include "agent/state/journal.h"
#include "agent/system/affinity.h"
#include "agent/system/this_process.h"
#include "agent/workloads/workloads.h"

namespace {

constexpr const char* kUsage =
    "This program is started by labbench, and talks to it on standard input and output.\n"
    "  probe            succeed, if this machine can run the program\n"
    "  serve [WORKER]   answer a host; WORKER is a wrapper to start workers through\n"
    "  worker WORKLOAD  be one of the agent's workers\n"
    "  guard ROOT       restore the machine's settings when the agent has ended\n";

int run(const std::vector<std::string>& arguments) {
  using namespace labbench;
  if (arguments.size() == 1 && arguments[0] == "probe") return 0;
  if (arguments.size() == 2 && arguments[0] == "guard") {
    agent::guard_settings(arguments[1]);
    return 0;
  }
  if (arguments.size() == 2 && arguments[0] == "worker") {
    agent::workload_named(arguments[1]).work();
  } else if (!arguments.empty() && arguments.size() <= 2 && arguments[0] == "serve") {
    agent::set_up_signals();
    // Through /proc, workers are this very build even if the file is replaced meanwhile.
    agent::Bench bench{agent::Machine("/", agent::allowed_cpus()),
                       arguments.size() == 2 ? arguments[1] : "/proc/self/exe"};
    DescriptorStream stream(STDIN_FILENO, STDOUT_FILENO);
    agent::serve_host(stream, bench);
  }
  std::fputs(kUsage, stderr);
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const labbench::LinkLost&) {
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "labbench-agent: %s\n", error.what());
    return 1;
  }
}
