#include "agent/server.h"

#include <optional>

#include "agent/heat/heat.h"
#include "agent/heat/waves.h"
#include "agent/host_link.h"
#include "agent/protocol/messages.h"
#include "agent/state/journal.h"
#include "agent/system/machine_lock.h"
#include "agent/system/this_process.h"
#include "agent/system/variables.h"
#include "agent/workloads/workloads.h"
#include "agent/wrappers/wrappers.h"

namespace labbench::agent {
namespace {

class Server {
 public:
  Server(HostLink& host, Bench& bench) : host_(host), bench_(bench) {}

  void operator()(const Hello& hello) {
    if (hello.protocol != kProtocolVersion) {
      throw std::runtime_error(
          "the agent and the host are of different versions; build both again");
    }
    host_.start_heartbeats(hello.dead_after_s / kHeartbeatsBeforeDead);
    if (hello.workdir) {
      // Where a shell has expanded it already, the cache is in it.
      bench_.workdir = hello.cache_folder
                           ? std::filesystem::path(*hello.cache_folder).parent_path().string()
                           : expand_folder(*hello.workdir);
    }
    // All are expanded first, so that their order does not matter.
    Fields expanded;
    for (const auto& [name, value] : hello.variables) {
      expanded.set(name, expand_variables(to_text(value)));
    }
    Environment environment = bench_.machine.environment();
    Sha256 hash;
    for (const auto& [name, value] : expanded) {
      set_variable(name, to_text(value));
      hash.add(name + "=" + to_text(value) + '\0');
    }
    if (expanded.size() > 0) environment.variables_sha256 = hash.finish();
    bench_.cache_folder = hello.cache_folder;
    bench_.host_files = hello.host_files;
    restore_what_was_left();
    reply(Welcome{environment, bench_.machine.id()});
  }

  void operator()(const Inspect& inspect) {
    const double available_bytes = bench_.machine.available_memory_bytes();
    Inspection inspection;
    for (const RunSpec& spec : inspect.runs) {
      Finding& finding = inspection.findings.emplace_back();
      try {
        const auto runner = runner_for(spec);
        finding.files = runner->inspect();
        require_memory(runner->memory_need(), available_bytes);
      } catch (...) {
        finding.failure = current_failure();
      }
    }
    reply(std::move(inspection));
  }

  void operator()(const ListSensors& /*request*/) {
    reply(
        SensorList{find_sensors(system_root(), {bench_.machine.cpus_for({}), true, true}).facts()});
  }

  void operator()(const OpenHeat& open) {
    (*this)(CloseHeat{});
    lock_.emplace([&] { reply(Waiting{}); });
    restore_settings(system_root());
    bench_.machine_lock = lock_->descriptor();
    bench_.heat_began = Clock::now();
    std::vector<std::unique_ptr<Runner>> runners;
    runners.reserve(open.runs.size());
    for (const RunSpec& spec : open.runs) runners.push_back(runner_for(spec));
    heat_.emplace(std::move(runners), open.order_seed, open.round_s,
                  bench_.machine.available_memory_bytes(),
                  Heat::Gauges{[this] { return bench_.machine.stalls(); },
                               [this] { return bench_.machine.cpu_load(); }, bench_.heat_began});
    reply(HeatOpened{});
  }

  void operator()(const RunRound& /*request*/) { reply(heat_.value().run_round()); }

  void operator()(const Heartbeat& /*request*/) {}

  void operator()(const CloseHeat& /*request*/) {
    heat_.reset();
    lock_.reset();
  }

 private:
  void reply(const Reply& message) { host_.send(message); }

  // Even if this agent then has nothing to measure. A journal whose agent lives is not left.
  static void restore_what_was_left() {
    struct InUse {};
    try {
      if (!has_journal(system_root())) return;
      const MachineLock lock([] { throw InUse(); });
      restore_settings(system_root());
    } catch (const InUse&) {
      return;
    }
  }

  std::unique_ptr<Runner> runner_for(const RunSpec& spec) {
    return conditioned(
        metered(workload_named(spec.workload).make_runner(spec, bench_), spec, bench_), spec,
        bench_);
  }

  HostLink& host_;
  Bench& bench_;
  std::optional<MachineLock> lock_;
  std::optional<Heat> heat_;
};

}  // namespace

void serve_host(ByteStream& stream, Bench& bench) {
  HostLink host(stream);
  try {
    Server server(host, bench);
    while (true) std::visit(server, host.receive());
  } catch (const std::exception& error) {
    host.send(Failure{Reason::error, error.what()});
  }
  end_at_once();
}

}  // namespace labbench::agent
