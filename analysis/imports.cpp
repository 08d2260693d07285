#include "analysis/imports.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <set>

#include "agent/protocol/json.h"
#include "agent/protocol/llama_bench.h"
#include "agent/protocol/text.h"
#include "analysis/metrics.h"

namespace labbench {
namespace {

using json::Json;

constexpr std::string_view kLab = "ml-systems-lab";
constexpr std::string_view kBench = "llama-bench";

using Renaming = std::pair<const char*, const char*>;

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

void derive_from_test(const LlamaTest& test, RunRecord& record) {
  const Fields& fields = test.fields;
  record.metrics.set("runtime", test.runtime());
  record.metrics.set("tensor_bytes", fields.integer("model_size"));
  const double prompt = fields.number("n_prompt");
  const double output = fields.number("n_gen");
  std::vector<double> times_s;
  for (const std::int64_t ns : test.samples_ns) times_s.push_back(static_cast<double>(ns) / 1e9);
  const Estimate time = geometric_mean(times_s);
  if (record.origin->format == kBench) set_estimate(record.metrics, "time", "_s", time);
  if ((prompt > 0) == (output > 0))
    return record.absent.set("decode_tps", "this test timed the prompt and the output together");
  set_estimate(record.metrics, prompt > 0 ? "prefill" : "decode", "_tps",
               {(prompt + output) / time.value, time.spread});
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

std::vector<RunRecord> from_bench(const std::string& text) {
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
        .spec = {.device = cpu.empty() ? "unknown" : cpu.substr(0, 80),
                 .workload = std::string(kLlamaWorkload)},
        .environment = Environment{.cpu_model = cpu},
        .origin =
            Origin{.format = std::string(kBench), .text = test.text, .setup = setup_of(test)}});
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
  return records;
}

// Null if there is none.
const Json& part(const Json& object, const char* name) {
  static const Json kNull;
  return object.contains(name) ? object[name] : kNull;
}

std::string text_in(const Json& object, const char* name) {
  return part(object, name).is_string() ? object[name].get<std::string>() : "";
}

void set_if_plain(Fields& fields, const std::string& name, const Json& value) {
  if (value.is_number_integer()) fields.set(name, value.get<std::int64_t>());
  if (value.is_number_float()) fields.set(name, value.get<double>());
  if (value.is_string()) fields.set(name, value.get<std::string>());
  if (value.is_boolean()) fields.set(name, value.get<bool>() ? "on" : "off");
}

void read_lab_parameters(const Json& lab, RunSpec& spec) {
  const Json& workload = lab.at("workload");
  Fields& parameters = spec.parameters;
  parameters.set("model", workload.at("model").get<std::string>());
  for (const auto& [theirs, ours] : {Renaming{"prompt_tokens", "prompt_tokens"},
                                     {"output_tokens", "output_tokens"},
                                     {"context_tokens", "depth"},
                                     {"batch_size", "batch"}}) {
    set_if_plain(parameters, ours, part(workload, theirs));
  }
  for (const Json* knobs : {&part(lab, "knobs"), &part(part(lab, "knobs"), "extra")}) {
    for (const auto& [name, value] : knobs->items()) {
      const bool is_ours = name == "threads" || name == "repetitions" || name == "governor";
      set_if_plain(parameters, is_ours ? name : "knob_" + name, value);
    }
  }
  if (spec.workload == kLlamaWorkload) {
    parameters.set("mode", part(lab, "metrics").contains("ttft_ms") ? "latency" : "throughput");
  } else {
    set_if_plain(parameters, "provider", part(lab["backend"], "execution_provider"));
    if (parameters.is("provider", "CPUExecutionProvider")) parameters.set("provider", "cpu");
  }
  set_if_plain(spec.labels, "quant", part(workload, "quantization"));
}

RunRecord from_lab(const Json& lab, const std::string& text) {
  const Json& device = lab.at("device");
  const std::string backend = lab.at("backend").at("name");
  if (backend != "llamacpp" && backend != "onnxruntime")
    throw std::runtime_error("its backend " + backend + " is neither llamacpp nor onnxruntime");
  RunRecord record{
      .spec = {.device = device.at("device_id"),
               .workload = std::string(backend == "llamacpp" ? kLlamaWorkload : kOnnxWorkload)},
      .environment = Environment{.arch = text_in(device, "machine"),
                                 .cpu_model = text_in(device, "cpu"),
                                 .os = text_in(device, "os"),
                                 .os_kernel = text_in(device, "kernel")},
      .origin = Origin{.format = std::string(kLab), .text = text}};
  read_lab_parameters(lab, record.spec);
  const Json& shape = part(lab["workload"], "input_shape");
  const Json& batch = part(lab["workload"], "batch_size");
  if (lab.at("status") != "ok") {
    record.fail({Reason::error, fmt::format("its status is {} {}", text_in(lab, "status"),
                                            text_in(lab, "error"))});
  } else if (shape.is_array() && !shape.empty() && batch.is_number() && shape[0].is_number() &&
             shape[0] != batch) {
    record.fail({Reason::error, fmt::format("it names batch {}, and its input was {}", batch.dump(),
                                            shape.dump())});
  }
  return record;
}

void derive_from_lab(const Json& lab, RunRecord& record) {
  Fields& metrics = record.metrics;
  const auto take = [&](const Json& from, std::initializer_list<Renaming> names, double scale) {
    for (const auto& [theirs, ours] : names) {
      const Json& value = part(from, theirs);
      if (!value.is_null() && !value.is_number())
        throw std::runtime_error(std::string(theirs) + " is not a number");
      if (value > 0) metrics.set(ours, value.get<double>() * scale);
    }
  };
  take(part(lab, "metrics"),
       {{"prefill_tps", "prefill_tps"},
        {"decode_tps", "decode_tps"},
        {"throughput_ips", "throughput"}},
       1);
  take(part(lab, "metrics"),
       {{"ttft_ms", "ttft_s"},
        {"e2e_latency_ms", "time_s"},
        {"load_ms", "load_s"},
        {"latency_ms_mean", "time_s"},
        {"latency_ms_p50", "time_p50_s"},
        {"latency_ms_p95", "time_p95_s"},
        {"latency_ms_p99", "time_p99_s"}},
       1e-3);
  take(lab.at("device"), {{"dram_peak_GBs", "roof_gbps"}}, 1);
  const std::string output = text_in(part(lab, "raw"), "stdout");
  if (record.spec.workload == kLlamaWorkload && output.find("samples_ns") != std::string::npos) {
    for (const LlamaTest& test : parse_llama_bench(output)) derive_from_test(test, record);
  } else if (const Json& bytes = part(lab.at("workload"), "weight_bytes");
             bytes.is_number() && bytes > 0) {
    metrics.set("file_bytes", bytes.get<std::int64_t>());
  }
  if (const std::string version = text_in(lab["backend"], "version");
      record.spec.workload == kOnnxWorkload && !version.empty())
    metrics.set("runtime", "ONNX Runtime " + version);
  const Json& telemetry = part(lab, "telemetry");
  const bool has_samples = part(telemetry, "sample_count") != 0;
  if (has_samples) take(telemetry, {{"temp_c_max", "temperature_c"}}, 1);
  record.absent.set("energy_j", has_samples && telemetry.contains("power_w_mean")
                                    ? "its source metered the whole process, with the loading"
                                    : "its source has no power samples");
  if (part(telemetry, "throttled") == true) record.warnings.emplace_back("the CPU was throttled");
  for (const Json& warning : part(lab, "warnings"))
    record.warnings.push_back(warning.is_string() ? warning.get<std::string>() : warning.dump());
}

}  // namespace

std::vector<RunRecord> import_records(const std::string& text, const std::string& file) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw std::runtime_error("it is UTF-16, as Windows PowerShell writes; save it as UTF-8");
  const bool is_lab = text.find("\"lab_version\"") != std::string::npos;
  std::vector<RunRecord> records =
      is_lab ? std::vector{from_lab(Json::parse(text), text)} : from_bench(text);
  const std::string hash = sha256(text);
  for (RunRecord& record : records) {
    record.origin->file = file;
    record.origin->sha256 = hash;
    record.spec.labels.set("imported_from", record.origin->format);
    // However the file was saved.
    record.spec.id = sha256(json::dump(Json::parse(record.origin->text)));
    derive_metrics(record);
  }
  return records;
}

void derive_imported_metrics(RunRecord& record) {
  const Origin& origin = record.origin.value();
  if (origin.format == kLab) return derive_from_lab(Json::parse(origin.text), record);
  derive_from_test(parse_llama_bench(origin.text).at(0), record);
}

}  // namespace labbench
