#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

#include "agent/heat/worker.h"
#include "agent/protocol/json.h"
#include "agent/protocol/model_spec.h"
#include "agent/system/affinity.h"
#include "agent/system/orphans.h"
#include "agent/system/private_folder.h"
#include "agent/system/this_process.h"
#include "agent/workloads/llama/llama.h"
#include "agent/workloads/llama/session.h"
#include "agent/workloads/model.h"

namespace labbench::agent {
namespace llama {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultTimeoutS = 3600;

// Of lines like "  CUDA0: NVIDIA L4 (22574 MiB, 22385 MiB free)". A BLAS library has 0 MiB.
bool lists_gpu(std::string_view devices) {
  return std::ranges::any_of(split(devices, '\n'), [](std::string_view line) {
    return line.ends_with("MiB free)") && leading_number(line.substr(line.rfind('(') + 1)) > 0U;
  });
}

class LlamaRunner final : public OneShotRunner {
 public:
  LlamaRunner(const RunSpec& spec, Bench& bench)
      : spec_(spec),
        bench_(bench),
        model_(spec, bench),
        is_server_(spec.parameters.is("mode", "latency")),
        name_(is_server_ ? "llama-server" : "llama-bench") {}

  std::vector<DeviceFile> inspect() override {
    const ModelFiles model = model_.files();
    argv_for(model, is_server_ ? "unused.sock" : "");
    std::vector<DeviceFile> files;
    for (const DeviceFile& file : survey().files)
      files.push_back(bench_.fingerprints.of_unchanging(file.path, file.path));
    files.insert(files.end(), model.own.begin(), model.own.end());
    if (runs_model_on_gpu(spec_) && !lists_gpu(survey().help) &&
        survey().help.find("--list-devices") != std::string::npos) {
      throw RunFailure(Reason::unsupported, name_ + " finds no GPU, so `gpu_layers` must be 0");
    }
    return files;
  }

  std::vector<std::string> files_read() override {
    std::vector<std::string> files = model_.files().all;
    for (const DeviceFile& file : survey().files) files.push_back(file.path);
    return files;
  }

  void start(SharedInputs& /*inputs*/, Round& /*round*/) override { inspect(); }

  void take_turn(std::int64_t /*start_ns*/, Round& round) override {
    const ModelFiles model = model_.files();
    std::optional<PrivateFolder> folder;  // so what answers on the socket is our server
    const std::string socket = is_server_ ? folder.emplace().path() + "/llama.sock" : "";
    Session session = run({is_server_ ? Order::Kind::serve : Order::Kind::bench,
                           argv_for(model, socket), cpus(), spec_.parameters, socket});
    Generation& generation = round.generation.emplace(std::move(session.generation));
    if (generation.decoding)
      generation.decoding->start_ns = bench_.on_heat_clock(generation.decoding->start_ns);
    round.turns.push_back(
        {bench_.on_heat_clock(session.end.start_ns), spec_.parameters.integer("repetitions"),
         std::reduce(generation.prompt_ns.begin(), generation.prompt_ns.end()) +
             std::reduce(generation.decode_ns.begin(), generation.decode_ns.end())});
    round.invocation = std::move(session.end.invocation);
    round.load_ns = session.load_ns;
    facts_ = std::move(session.facts);
    facts_.file_bytes = model.bytes;
  }

  // A file that changed meanwhile is not the one that the record names.
  void finish(Round& /*round*/) override { inspect(); }
  [[nodiscard]] Facts facts() const override { return {cpus(), facts_}; }

 private:
  [[nodiscard]] std::vector<int> cpus() const { return bench_.machine.cpus_for(spec_); }

  Session run(const Order& order) {
    const OrphanReaper reaper;
    Worker worker(bench_, kLlamaWorkload);
    auto session = json::parse<Session>(
        worker.ask(json::print(order), spec_.timeout_s.value_or(kDefaultTimeoutS), name_));
    worker.require_success(name_, session.end);
    if (session.failure) throw RunFailure(session.failure->reason, session.failure->detail);
    return session;
  }

  std::vector<std::string> argv_for(const ModelFiles& model, const std::string& socket) {
    if (!is_server_ && model.path.find(',') != std::string::npos) {
      throw RunFailure(Reason::unsupported,
                       "llama-bench takes the comma in " + model.path + " for a list; rename it");
    }
    std::vector<std::string> argv =
        options_for(spec_.parameters, cpus().size(), survey().help, socket);
    argv.insert(argv.begin(), {program(), "--model", model.path});
    return argv;
  }

  [[nodiscard]] std::string program() const {
    if (const auto file = find_program(name_, ".")) return *file;
    throw RunFailure(
        Reason::unsupported,
        "there is no " + name_ +
            "; install llama.cpp, and name its folder in the device's env: {PATH: ...}");
  }

  // The arithmetic is in libraries, which the program is linked to or finds beside itself.
  std::set<std::string> libraries() {
    const std::string linked =
        run({Order::Kind::ask_for_libraries, {program(), "--help"}}).end.invocation.output;
    std::set<std::string> found;
    for (std::string_view line : split(linked, '\n')) {
      const std::size_t arrow = line.find(" => /");
      line = line.substr(0, line.rfind(" (0x"));
      if (arrow != std::string::npos &&
          (line.find("libggml") < arrow || line.find("libllama") < arrow))
        found.insert(fs::canonical(line.substr(arrow + 4)));
    }
    for (const fs::path& file : entries_named(fs::canonical(program()).parent_path(), "libggml")) {
      if (fs::is_regular_file(file) && file.extension() != ".a") found.insert(fs::canonical(file));
    }
    return found;
  }

  const Survey& survey() {
    if (bench_.surveys.contains(name_)) return bench_.surveys[name_];
    Survey survey{.files = {bench_.fingerprints.of(program())}};
    const auto ask = [&](const char* option) {
      return run({Order::Kind::ask, {program(), option}}).end.invocation.output;
    };
    survey.help = ask("--help");
    if (survey.help.find("--list-devices") != std::string::npos)
      survey.help += ask("--list-devices");
    for (const std::string& library : libraries())
      survey.files.push_back(bench_.fingerprints.of(library));
    return bench_.surveys[name_] = survey;
  }

  RunSpec spec_;
  Bench& bench_;
  Model model_;
  bool is_server_;
  std::string name_;
  ModelFacts facts_;
};

// They would change settings, behind the back of the record.
void forget_llama_variables() {
  for (const std::string& name : variable_names()) {
    if (name.starts_with("LLAMA_ARG_") || name == "LLAMA_API_KEY") unset_variable(name);
  }
}

Session carry_out(const Order& order) {
  forget_llama_variables();
  if (order.kind == Order::Kind::ask_for_libraries) set_variable("LD_TRACE_LOADED_OBJECTS", "1");
  if (order.cpus.empty()) return {run_program(order.argv.front(), order.argv)};
  // A BLAS library has threads of its own, which --threads does not always limit.
  const std::vector<int> own_cpus = allowed_cpus();
  confine_to(order.cpus);
  return order.kind == Order::Kind::serve ? run_server(order, own_cpus) : run_bench(order);
}

}  // namespace
}  // namespace llama

std::unique_ptr<Runner> make_llama_runner(const RunSpec& spec, Bench& bench) {
  return std::make_unique<llama::LlamaRunner>(spec, bench);
}

void work_on_llama() {
  serve_agent([](const std::string& request) {
    return json::print(llama::carry_out(json::parse<llama::Order>(request)));
  });
}

}  // namespace labbench::agent
