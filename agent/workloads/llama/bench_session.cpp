#include <algorithm>
#include <numeric>
#include <span>

#include "agent/protocol/clock.h"
#include "agent/protocol/llama_bench.h"
#include "agent/workloads/llama/session.h"

namespace labbench::agent::llama {
namespace {

// When the lines of --progress came, such as "llama-bench: benchmark 2/2: generation run 1/3".
struct Progress {
  void hear(std::string_view piece) {
    const std::int64_t now_ns = steady_ns();
    for (const char letter : piece) {
      if (letter != '\n') {
        if (line.size() < 200) line += letter;
        continue;
      }
      if (line.starts_with("llama-bench: benchmark ") && line.find(" run") != std::string::npos) {
        if (!first_run_ns) first_run_ns = now_ns;
        if (line.find(": generation run ") != std::string::npos) decodes_ns.push_back(now_ns);
      }
      line.clear();
    }
  }

  std::string line;
  std::optional<std::int64_t> first_run_ns;
  std::vector<std::int64_t> decodes_ns;
};

void read_tests(const Order& order, Session& session) {
  const Fields& parameters = order.parameters;
  const std::int64_t prompt = parameters.integer("prompt_tokens");
  const std::int64_t output = parameters.integer("output_tokens");
  std::vector<std::pair<std::int64_t, std::int64_t>> wanted;
  if (prompt > 0) wanted.emplace_back(prompt, 0);
  if (output > 0) wanted.emplace_back(0, output);
  std::vector<std::pair<std::int64_t, std::int64_t>> done;
  for (const LlamaTest& test : parse_llama_bench(session.end.invocation.output)) {
    const Fields& fields = test.fields;
    require_applied(parameters, order.cpus.size(), fields);
    if (!parameters.is("gpu_layers", std::int64_t{0}) && !test.used_gpu())
      throw RunFailure(Reason::unsupported, "llama-bench found no GPU, and ran on the CPU");
    if (std::ssize(test.samples_ns) != parameters.integer("repetitions"))
      throw RunFailure(Reason::error, "llama-bench made another number of repetitions");
    done.emplace_back(fields.integer("n_prompt"), fields.integer("n_gen"));
    Generation& generation = session.generation;
    (done.back().second > 0 ? generation.decode_ns : generation.prompt_ns) = test.samples_ns;
    session.facts = {.runtime = test.runtime(),
                     .tensor_bytes = static_cast<std::uint64_t>(fields.integer("model_size")),
                     .settings = fields};
    if (!test.used_gpu() && !fields.is("gpu_info", "") && !fields.is("devices", "none"))
      session.facts.caveat = "this build cannot be kept from processing the prompt on its GPU";
  }
  for (const char* name : {"n_prompt", "n_gen", "test_time", "model_filename"})
    session.facts.settings.erase(name);
  session.generation.decoded_tokens = output;
  if (done == wanted) return;
  throw RunFailure(Reason::error, "llama-bench ran " + std::to_string(done.size()) +
                                      " tests, which are not the " + std::to_string(wanted.size()) +
                                      " asked for; give each of `flags` one value");
}

// With a depth, the context is filled again between repetitions.
void note_decoding(Generation& generation, const Progress& progress, bool has_depth) {
  if (generation.decode_ns.empty() || progress.decodes_ns.size() != generation.decode_ns.size())
    return;
  const std::size_t count = has_depth ? 1 : generation.decode_ns.size();
  const auto times = std::span(generation.decode_ns).first(count);
  generation.decoding = {progress.decodes_ns.front(), generation.decoded_tokens * std::ssize(times),
                         std::reduce(times.begin(), times.end())};
}

}  // namespace

Session run_bench(const Order& order) {
  Progress progress;
  Session session{run_program(order.argv.front(), order.argv,
                              {[&](std::string_view piece) { progress.hear(piece); }})};
  const ProgramEnd& end = session.end;
  if (end.start_error != 0 || end.exit_status != 0 || end.signal != 0) return session;
  read_tests(order, session);
  if (progress.first_run_ns) session.load_ns = *progress.first_run_ns - end.start_ns;
  note_decoding(session.generation, progress, order.parameters.integer("depth") > 0);
  return session;
}

}  // namespace labbench::agent::llama
