#include "agent/protocol/llama_bench.h"

#include <sstream>

#include "agent/protocol/json.h"

namespace labbench {
namespace {

using json::Json;

LlamaTest test_of(const Json& object) {
  LlamaTest test{.samples_ns = object.at("samples_ns")};
  Fields& fields = test.fields;
  for (const auto& [name, value] : object.items()) {
    if (name.starts_with("avg_") || name.starts_with("stddev_")) continue;
    if (value.is_boolean()) fields.set(name, std::int64_t{value.get<bool>() ? 1 : 0});
    if (value.is_number_integer()) fields.set(name, value.get<std::int64_t>());
    if (value.is_string()) fields.set(name, value.get<std::string>());
  }
  if (fields.has("f16_kv")) {
    for (const char* name : {"type_k", "type_v"})
      fields.set(name, fields.integer("f16_kv") == 1 ? "f16" : "f32");
    fields.erase("f16_kv");
  }
  if (!fields.has("n_depth")) fields.set("n_depth", std::int64_t{0});
  for (const char* name : {"n_prompt", "n_gen", "n_depth", "n_threads", "model_size"}) {
    if (fields.integer(name) < 0) throw std::runtime_error(std::string(name) + " is negative");
  }
  if (test.samples_ns.empty() || std::ranges::min(test.samples_ns) <= 0)
    throw std::runtime_error("samples_ns has no times");
  return test;
}

}  // namespace

std::string LlamaTest::runtime() const {
  const auto field = [&](const char* name) {
    return fields.has(name) ? to_text(*fields.find(name)) : "";
  };
  std::string name = "llama.cpp " + field("build_commit");
  if (fields.has("backends")) name += ", " + field("backends");
  return used_gpu() && !field("gpu_info").empty() ? name + ", " + field("gpu_info") : name;
}

bool LlamaTest::used_gpu() const {
  if (fields.is("n_gpu_layers", std::int64_t{0}) || fields.is("devices", "none")) return false;
  for (const char* backend : {"cuda", "metal", "opencl", "vulkan", "sycl", "kompute"}) {
    if (fields.is(backend, std::int64_t{1})) return true;
  }
  return fields.has("gpu_info") && !fields.is("gpu_info", "");
}

std::vector<LlamaTest> parse_llama_bench(std::string_view output) {
  std::vector<LlamaTest> tests;
  std::istringstream stream{std::string(output)};
  // Some builds print other lines between the tests.
  for (auto at = output.find('{'); at != std::string::npos; at = output.find('{', at)) {
    try {
      Json object;
      stream.seekg(static_cast<std::streamoff>(at)) >> object;
      const auto end = static_cast<std::size_t>(stream.tellg());
      tests.emplace_back(test_of(object)).text = output.substr(at, end - at);
      at = end;
    } catch (const std::exception& error) {
      throw std::runtime_error("test " + std::to_string(tests.size() + 1) +
                               " is not as llama-bench writes it: " + error.what());
    }
  }
  return tests;
}

}  // namespace labbench
