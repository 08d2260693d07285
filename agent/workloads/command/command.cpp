#include "agent/workloads/command/command.h"

#include <filesystem>

#include "agent/heat/worker.h"
#include "agent/protocol/json.h"
#include "agent/system/affinity.h"
#include "agent/system/orphans.h"
#include "agent/system/program.h"
#include "agent/system/this_process.h"
#include "agent/system/variables.h"

namespace labbench::agent {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultTimeoutS = 600;

struct Invoke {
  std::string folder;
  std::string file;
  CommandSpec command;
  std::vector<int> cpus;

  void members(auto&& visit) {
    visit("folder", folder);
    visit("file", file);
    visit("command", command);
    visit("cpus", cpus);
  }
};

class CommandRunner final : public OneShotRunner {
 public:
  CommandRunner(const RunSpec& spec, Bench& bench)
      : bench_(bench),
        command_(spec.command.value()),
        cpus_(bench.machine.cores_for(spec)),
        timeout_s_(spec.timeout_s.value_or(kDefaultTimeoutS)) {}

  std::vector<DeviceFile> inspect() override {
    for (const InputFile& input : command_.files) {
      bench_.fingerprints.of_known(folder() / input.name, input.sha256);
    }
    return {
        bench_.fingerprints.of_unchanging((folder() / command_.argv.front()).string(), program())};
  }

  std::vector<std::string> files_read() override {
    std::vector<std::string> files{inspect().front().path};
    for (const InputFile& input : command_.files) {
      const std::string file = fs::canonical(folder() / input.name);
      if (file != files.front()) files.push_back(file);
    }
    return files;
  }

  void start(SharedInputs& /*inputs*/, Round& /*round*/) override {}

  void take_turn(std::int64_t /*start_ns*/, Round& round) override {
    inspect();
    const OrphanReaper reaper;
    Worker worker(bench_, "command");
    const auto end = json::parse<ProgramEnd>(worker.ask(
        json::print(Invoke{folder(), program(), command_, cpus_}), timeout_s_, "the program"));
    worker.require_success(command_.argv.front(), end);
    if (static_cast<double>(end.wall_ns) * 1e-9 > timeout_s_)
      fail_as_overdue("the program", timeout_s_);
    round.turns.push_back({bench_.on_heat_clock(end.start_ns), 1, end.wall_ns});
    round.invocation = end.invocation;
  }

  void finish(Round& /*round*/) override {}
  [[nodiscard]] Facts facts() const override { return {{}, CommandFacts{}}; }

 private:
  [[nodiscard]] fs::path folder() const {
    if (command_.files.empty()) return bench_.workdir.value_or(".");
    return bench_.cache_folder ? *bench_.cache_folder + "/" + inputs_folder(command_.files) : ".";
  }

  [[nodiscard]] fs::path program() const {
    const std::string& name = command_.argv.front();
    std::error_code absent;
    if (!fs::is_directory(folder(), absent)) {
      throw RunFailure(Reason::unsupported, "there is no folder " + folder().string() +
                                                "; make it, or change `workdir`");
    }
    if (const auto file = find_program(expand_variables(name), folder())) return *file;
    throw RunFailure(Reason::unsupported,
                     "there is no executable " + name +
                         "; install it, name its folder in the device's env: {PATH: ...}, "
                         "or send it with `files`");
  }

  Bench& bench_;
  CommandSpec command_;
  std::vector<int> cpus_;
  double timeout_s_;
};

}  // namespace

std::unique_ptr<Runner> make_command_runner(const RunSpec& spec, Bench& bench) {
  return std::make_unique<CommandRunner>(spec, bench);
}

void work_on_command() {
  serve_agent([](const std::string& request) {
    const auto invoke = json::parse<Invoke>(request);
    fs::current_path(invoke.folder);
    confine_to(invoke.cpus);
    for (const auto& [name, value] : invoke.command.variables) set_variable(name, to_text(value));
    ProgramEnd end = run_program(invoke.file, invoke.command.argv);
    hide_secrets(end.invocation.output);
    return json::print(end);
  });
}

}  // namespace labbench::agent
