#include "agent/protocol/llama_bench.h"

#include <algorithm>
#include <stdexcept>

#include "agent/protocol/json.h"

namespace labbench {
namespace {

using json::Json;

// Up to the brace that closes the one it starts with, or all of it.
std::string_view leading_object(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return text.substr(0, at + 1);
    if (text[at] != '"') continue;
    for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
  }
  return text;
}

std::vector<std::int64_t> samples_of(const Json& object) {
  const auto list = object.find("samples_ns");
  if (list == object.end() || !list->is_array() || list->empty())
    throw std::runtime_error("samples_ns has no times");
  std::vector<std::int64_t> samples;
  for (const Json& sample : *list) {
    if (!sample.is_number_integer() || samples.emplace_back(sample.get<std::int64_t>()) <= 0)
      throw std::runtime_error("samples_ns must be whole nanoseconds, above 0");
  }
  return samples;
}

LlamaTest test_of(const Json& object) {
  constexpr std::size_t kMostMembers = 500;  // setting one takes a look at all the others
  if (object.size() > kMostMembers)
    throw std::runtime_error("it has over " + std::to_string(kMostMembers) + " members");
  LlamaTest test{.samples_ns = samples_of(object)};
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
  if (!object.contains("n_depth")) fields.set("n_depth", std::int64_t{0});
  for (const char* name : {"n_prompt", "n_gen", "n_depth", "n_threads", "model_size"}) {
    if (fields.integer(name) < 0) throw std::runtime_error(std::string(name) + " is negative");
  }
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
  // Some builds print other lines between the tests.
  for (auto at = output.find('{'); at != std::string::npos; at = output.find('{', at)) {
    try {
      const std::string_view text = leading_object(output.substr(at));
      tests.emplace_back(test_of(json::parse_document(text))).text = text;
      at += text.size();
    } catch (const std::exception& error) {
      throw std::runtime_error("test " + std::to_string(tests.size() + 1) +
                               " is not as llama-bench writes it: " + error.what());
    }
  }
  return tests;
}

}  // namespace labbench
