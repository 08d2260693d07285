#include <fmt/format.h>

#include <initializer_list>
#include <stdexcept>

#include "agent/protocol/json.h"
#include "agent/protocol/text.h"
#include "analysis/imports/sources.h"
#include "analysis/utf8.h"

namespace labbench {
namespace {

using json::Json;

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
    set_if_plain(parameters, "provider", part(part(lab, "backend"), "execution_provider"));
    if (parameters.is("provider", "CPUExecutionProvider")) parameters.set("provider", "cpu");
  }
  set_if_plain(spec.labels, "quant", part(workload, "quantization"));
}

RunRecord record_of(const std::string& text) {
  const Json lab = json::parse_document(text);
  for (const char* name : {"device", "backend", "workload"}) {
    if (!part(lab, name).is_object())
      throw std::runtime_error(
          fmt::format("it is not a whole record: it has no object \"{}\"", name));
  }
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
      .origin = Origin{.format = std::string(kLabFormat), .text = text}};
  read_lab_parameters(lab, record.spec);
  const Json& shape = part(part(lab, "workload"), "input_shape");
  const Json& batch = part(part(lab, "workload"), "batch_size");
  if (lab.at("status") != "ok") {
    record.fail({Reason::error, abridged(fmt::format("its status is {} {}", text_in(lab, "status"),
                                                     text_in(lab, "error")))});
  } else if (shape.is_array() && !shape.empty() && batch.is_number() && shape[0].is_number() &&
             shape[0] != batch) {
    record.fail({Reason::error, fmt::format("it names batch {}, and its input was {}", batch.dump(),
                                            abridged(shape.dump()))});
  }
  return record;
}

}  // namespace

std::vector<RunRecord> records_of_lab(const std::string& text) {
  std::vector<RunRecord> records;
  const auto add = [&](const std::string& one) {
    try {
      records.push_back(record_of(one));
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("record {}: {}", records.size() + 1, error.what()));
    }
  };
  if (!Json::accept(text) && Json::accept(text.substr(0, text.find('\n')))) {
    for (const std::string_view line : split(text, '\n')) {
      if (!trimmed(line).empty()) add(std::string(line));
    }
    return records;
  }
  const Json document = json::parse_document(text);
  if (!document.is_array()) return {record_of(text)};
  for (const Json& item : document) add(json::dump(item));
  return records;
}

void derive_from_lab(RunRecord& record) {
  const Json lab = json::parse_document(record.origin.value().text);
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
             bytes.is_number() && bytes > 0 && bytes < 1e18) {
    metrics.set("file_bytes", bytes.get<std::int64_t>());
  }
  if (const std::string version = text_in(part(lab, "backend"), "version");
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

}  // namespace labbench
