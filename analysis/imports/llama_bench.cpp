#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>
#include <utility>

#include "agent/protocol/json_size.h"
#include "agent/protocol/text.h"
#include "analysis/imports/sources.h"
#include "analysis/metrics.h"
#include "analysis/utf8.h"

namespace labbench {
namespace {

// Of a path of any system. A name that says nothing keeps its folder.
std::string model_name(std::string path) {
  std::ranges::replace(path, '\\', '/');
  const std::filesystem::path file(path);
  const std::string name = file.extension() == ".gguf" ? file.stem() : file.filename();
  return name == "model" || name.starts_with("ggml-model")
             ? (file.parent_path().filename() / name).string()
             : name;
}

std::string setup_of(const LlamaTest& test) {
  std::string text;
  for (const auto& [name, value] : test.fields) {
    if (!name.starts_with("n_") && !name.starts_with("test") && !name.starts_with("type_") &&
        name != "flash_attn")
      text += name + "=" + to_text(value) + "\n";
  }
  return sha256(text);
}

// Those of the file's settings that have no parameter of ours, and tell its tests apart.
std::string other_settings(const LlamaTest& test, const std::set<std::string>& varying) {
  constexpr std::string_view kKnown =
      "n_prompt n_gen n_depth n_threads n_batch n_ubatch type_k flash_attn n_gpu_layers test "
      "test_time cpu_info";
  std::string text;
  for (const auto& [name, value] : test.fields) {
    constexpr std::string_view kUsual =
        " cpu_mask=0x0 cpu_strict=0 poll=50 no_kv_offload=0 n_cpu_moe=0 use_mmap=1 embeddings=0 ";
    const bool is_unusual =
        kUsual.find(" " + name + "=") != std::string::npos &&
        kUsual.find(" " + name + "=" + to_text(value) + " ") == std::string::npos;
    const bool differs =
        name == "type_v" ? !test.fields.is("type_k", value) : is_unusual || varying.contains(name);
    if (differs && !name.starts_with("model_") && std::ranges::count(split(kKnown, ' '), name) == 0)
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, to_text(value));
  }
  return text;
}

// A program's own lines may stand before, between and after the tests.
bool is_unclosed_array(std::string_view text, const LlamaTest& last) {
  const std::string_view before = text.substr(0, text.find('{'));
  const std::string_view after = text.substr(text.rfind(last.text) + last.text.size());
  const auto has_line = [](std::string_view part, std::string_view wanted) {
    return std::ranges::any_of(split(part, '\n'),
                               [&](std::string_view line) { return trimmed(line) == wanted; });
  };
  return (trimmed(before).ends_with('[') || has_line(before, "[")) && !has_line(after, "]");
}

}  // namespace

Imported records_of_bench(const std::string& text) {
  json::require_modest(text);
  const std::vector<LlamaTest> tests = parse_llama_bench(text);
  if (tests.empty())
    throw std::runtime_error("it holds no results; llama-bench writes them with -o json");
  std::set<std::string> varying;
  for (const LlamaTest& test : tests) {
    for (const auto& [name, value] : test.fields) {
      if (!tests.front().fields.is(name, value)) varying.insert(name);
    }
  }
  std::vector<RunRecord> records;
  for (const LlamaTest& test : tests) {
    const Fields& fields = test.fields;
    const std::string cpu(trimmed(fields.has("cpu_info") ? fields.text("cpu_info") : ""));
    RunRecord& record = records.emplace_back(RunRecord{
        .spec = {.device = cpu.empty() ? "unknown" : cut_to(cpu, 80),
                 .workload = std::string(kLlamaWorkload)},
        .environment = Environment{.cpu_model = cpu},
        .origin = Origin{
            .format = std::string(kBenchFormat), .text = test.text, .setup = setup_of(test)}});
    Fields& parameters = record.spec.parameters;
    parameters.set("model", model_name(fields.text("model_filename")));
    parameters.set("mode", "throughput");
    for (const auto& [theirs, ours] : {Renaming{"n_threads", "threads"},
                                       {"n_prompt", "prompt_tokens"},
                                       {"n_gen", "output_tokens"},
                                       {"n_depth", "depth"},
                                       {"n_batch", "batch"},
                                       {"n_ubatch", "ubatch"},
                                       {"type_k", "kv_cache"}}) {
      if (const Value* value = fields.find(theirs)) parameters.set(ours, *value);
    }
    if (fields.number_if_set("flash_attn") >= 0)
      parameters.set("flash_attention", fields.integer("flash_attn") > 0 ? "on" : "off");
    const std::int64_t layers = test.used_gpu() ? fields.integer("n_gpu_layers") : 0;
    parameters.set("gpu_layers", layers < 0 ? Value("all") : layers);
    parameters.set("repetitions", std::int64_t{std::ssize(test.samples_ns)});
    if (const std::string flags = other_settings(test, varying); !flags.empty())
      parameters.set("flags", flags);
  }
  return {std::move(records), is_unclosed_array(text, tests.back())};
}

void derive_from_test(const LlamaTest& test, RunRecord& record) {
  const Fields& fields = test.fields;
  record.metrics.set("runtime", test.runtime());
  record.metrics.set("tensor_bytes", fields.integer("model_size"));
  const double prompt = fields.number("n_prompt");
  const double output = fields.number("n_gen");
  std::vector<double> times_s;
  for (const std::int64_t ns : test.samples_ns) times_s.push_back(static_cast<double>(ns) / 1e9);
  const Estimate time = geometric_mean(times_s);
  if (record.origin->format == kBenchFormat) set_estimate(record.metrics, "time", "_s", time);
  if ((prompt > 0) == (output > 0))
    return record.absent.set("decode_tps", "this test timed the prompt and the output together");
  set_estimate(record.metrics, prompt > 0 ? "prefill" : "decode", "_tps",
               {(prompt + output) / time.value, time.spread});
}

}  // namespace labbench
