#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "analysis/tables/cells.h"
#include "src/campaign/device_work.h"
#include "src/campaign/interrupt.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/sweep/selection.h"
#include "src/sweep/sweep_file.h"
#include "src/system/memory.h"
#include "src/system/say.h"

namespace labbench::cli {
namespace {

class Examination {
 public:
  explicit Examination(const DeviceShare& share) : share_(share) {
    const Device& device = share.device;
    try {
      const auto transport = make_transport(
          device,
          {throw_if_interrupted, [&](const std::string& text) { say(device.name + ": " + text); }});
      AgentLink link(transport->connect(share.inputs), device, throw_if_interrupted);
      describe(link.environment());
      describe(link.list_sensors());
      list_needs(share.inspect(link));
    } catch (const LinkLost& lost) {
      add("connection", "lacking", lost.what());
    }
  }

  std::vector<Row> rows;

 private:
  void add(const std::string& check, const char* state, const std::string& finding) {
    Fields& row = rows.emplace_back().fields;
    row.set("device", share_.device.name);
    row.set("check", check);
    row.set("state", state);
    row.set("finding", finding);
  }

  void describe(const Environment& it) {
    add("connection", "ok",
        fmt::format("{}, {} {} agent", it.node.value_or(it.hostname), it.agent_linkage, it.arch));
    std::string machine =
        fmt::format("{}, {}, CPUs {}, {}", it.board.value_or(it.cpu_model), it.isa, it.cpus, it.os);
    if (it.cpu_quota_cores) machine += fmt::format(", a quota of {:g} cores", *it.cpu_quota_cores);
    if (it.userland_bits == 32 && it.arch == "aarch64") {
      machine +=
          "; a 32-bit system on a 64-bit kernel, so the agent is 64-bit and cannot load its "
          "libraries";
    }
    add("machine", "ok", machine);
  }

  // A sweep runs without them, so none is a lack.
  void describe(const SensorFacts& sensors) {
    for (const Meter& meter : sensors.meters)
      add("energy", "ok", meter.name + " covers " + meter.covers);
    for (const std::string& gap : sensors.gaps) add("sensors", "absent", gap);
    if (sensors.meters.empty()) add("energy", "absent", "no power sensor can be read");
    std::vector<std::string> others;
    for (const SensorChannel& channel : sensors.channels) {
      if (!channel.meter) others.push_back(channel.name);
    }
    add("heat and clock", others.empty() ? "absent" : "ok",
        others.empty() ? "no such sensor can be read" : fmt::format("{}", fmt::join(others, ", ")));
  }

  void list_needs(const DeviceState& state) {
    std::map<std::string, std::size_t> lacks;
    std::map<std::string, std::string> found;  // by hash
    std::size_t able = 0;
    for (const auto& [run, finding] : state.findings) {
      for (const DeviceFile& file : finding.files) found[file.sha256] = file.path;
      if (share_.plan.runs[run].spec.workload == kRoofWorkload) continue;
      ++(finding.failure ? lacks[finding.failure->detail] : able);
    }
    for (const auto& [folder, set] : share_.inputs.sets) {
      for (const InputFile& file : set.files) found.try_emplace(file.sha256, file.name);
    }
    for (const auto& [sha256, file] : found) add("file", "ok", file);
    if (able > 0) add(counted(able, "run"), "ok", "nothing is missing");
    for (const auto& [detail, count] : lacks) add(counted(count, "run"), "lacking", detail);
  }

  const DeviceShare& share_;
};

}  // namespace

int doctor(const Arguments& arguments) {
  catch_signals();
  Plan plan = read_sweep_file(arguments.file, arguments.output);
  keep_selected(plan, arguments.where);
  std::vector<std::vector<Row>> rows(plan.devices.size());
  run_together(rows.size(), [&](std::size_t device) {
    const DeviceShare share(plan, plan.devices[device]);
    if (!share.runs.empty() || arguments.where.empty()) rows[device] = Examination(share).rows;
  });
  cap_memory();
  Table table{.of_records = false, .caption = "What " + plan.name + " needs"};
  for (const char* name : {"device", "check", "state", "finding"})
    table.columns.push_back(text_column(name, name));
  bool all_good = true;
  for (const std::vector<Row>& device : rows) {
    for (const Row& row : device)
      all_good = table.rows.emplace_back(row).fields.text("state") != "lacking" && all_good;
  }
  print(table, arguments.format);
  return all_good ? kDone : kFailed;
}

}  // namespace labbench::cli
