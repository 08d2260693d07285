#include "agent/workloads/onnx/network.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "agent/protocol/clock.h"
#include "agent/protocol/failure.h"
#include "agent/protocol/onnx_providers.h"
#include "agent/protocol/sha256.h"
#include "agent/workloads/onnx/inputs.h"

namespace labbench::agent::onnx {
namespace {

using enum Function;

std::string own_name_of(const std::string& provider) {
  const auto* const found = std::ranges::find(kOnnxProviders, provider, &OnnxProvider::name);
  return std::string(kOnnxProviders.at(found - kOnnxProviders.begin()).own_name);
}

void add_provider(const Api& api, Handle options, const std::string& provider, int threads) {
  if (provider == "cuda") return api(append_cuda, options, api.get(create_cuda_options));
  if (provider == "tensorrt")
    return api(append_tensorrt, options, api.get(create_tensorrt_options));
  const bool is_xnnpack = provider == "xnnpack";
  const std::string name = is_xnnpack             ? "XNNPACK"
                           : provider == "webgpu" ? "WebGPU"
                                                  : own_name_of(provider);
  const std::string count = std::to_string(threads);
  const std::array<const char*, 2> setting{"intra_op_num_threads", count.c_str()};
  api(append_provider, options, name.c_str(), setting.data(), &setting[1],
      std::size_t{is_xnnpack ? 1U : 0U});
}

Handle make_session(const Api& api, const std::string& file, const Fields& parameters,
                    int threads) {
  constexpr int kLogErrors = 3;
  const std::map<std::string, int> levels{{"none", 0}, {"basic", 1}, {"extended", 2}, {"all", 99}};
  Handle environment = api.get(create_env, kLogErrors, "labbench");
  api(disable_telemetry_events, environment);
  Handle options = api.get(create_session_options);
  api(set_intra_op_num_threads, options, threads);
  api(set_session_graph_optimization_level, options, levels.at(parameters.text("optimization")));
  api(add_session_config_entry, options, "session.intra_op.allow_spinning",
      parameters.is("spinning", "on") ? "1" : "0");
  const std::string& provider = parameters.text("provider");
  if (provider == "cpu") return api.get(create_session, environment, file.c_str(), options);
  const bool may_fall_back = parameters.is("cpu_fallback", "on");
  try {
    add_provider(api, options, provider, threads);
    if (!may_fall_back)
      api(add_session_config_entry, options, "session.disable_cpu_ep_fallback", "1");
    return api.get(create_session, environment, file.c_str(), options);
  } catch (const std::runtime_error& error) {
    const bool is_partial = std::string_view(error.what()).find("fallback") != std::string::npos;
    throw RunFailure(
        Reason::unsupported,
        is_partial
            ? provider +
                  " cannot run all of this model; `cpu_fallback: on` leaves the rest to the CPU"
            : "the provider " + provider + " does not work here: " + error.what());
  }
}

struct Tensor {
  Tensor(const Api& api, Handle value) {
    Handle info = api.get(get_tensor_type_and_shape, value);
    type = api.get<int>(get_tensor_element_type, info);
    const std::size_t bytes =
        api.get<std::size_t>(get_tensor_shape_element_count, info) * element_bytes(type);
    if (bytes > 0) data = {api.get<std::byte*>(get_tensor_mutable_data, value), bytes};
  }

  int type;
  std::span<std::byte> data;
};

Input input_of(const Api& api, Handle session, std::size_t index, const char* name) {
  Handle info =
      api.get(cast_type_info_to_tensor_info, api.get(session_get_input_type_info, session, index));
  Input input{name, info == nullptr ? 0 : api.get<int>(get_tensor_element_type, info)};
  if (element_bytes(input.type) == 0) {
    throw RunFailure(
        Reason::unsupported,
        "the input " + input.name + " is not a tensor of plain numbers, so it cannot be made up");
  }
  const auto rank = api.get<std::size_t>(get_dimensions_count, info);
  input.shape.resize(rank);
  std::vector<const char*> names(rank, "");
  api(get_dimensions, info, input.shape.data(), rank);
  api(get_symbolic_dimensions, info, names.data(), rank);
  input.dimensions.assign(names.begin(), names.end());
  return input;
}

}  // namespace

void require_provider(const Api& api, const std::string& provider) {
  char** names = nullptr;
  int count = 0;
  api(get_available_providers, &names, &count);
  std::string all;
  for (const std::string name : std::span(names, static_cast<std::size_t>(count))) {
    if (name == own_name_of(provider) + "ExecutionProvider") return;
    all += (all.empty() ? "" : ", ") + name;
  }
  throw RunFailure(Reason::unsupported,
                   "this ONNX Runtime has no provider " + provider + "; it has " + all);
}

Network::Network(const Api& api, const std::string& file, const Fields& parameters, int threads)
    : api_(api),
      allocator_(api.get(get_allocator_with_default_options)),
      session_(make_session(api, file, parameters, threads)) {
  for (std::size_t at = 0; at < api.get<std::size_t>(session_get_input_count, session_); ++at)
    input_names_.push_back(api.get<char*>(session_get_input_name, session_, at, allocator_));
  for (std::size_t at = 0; at < api.get<std::size_t>(session_get_output_count, session_); ++at)
    output_names_.push_back(api.get<char*>(session_get_output_name, session_, at, allocator_));
  outputs_.resize(output_names_.size());
}

Fields Network::make_inputs(const Fields& parameters) {
  std::vector<Input> inputs;
  for (const char* name : input_names_)
    inputs.push_back(input_of(api_, session_, inputs.size(), name));
  settle_shapes(inputs, parameters);
  Fields described;
  for (const Input& input : inputs) {
    Handle value = api_.get(create_tensor_as_ort_value, allocator_, input.shape.data(),
                            input.shape.size(), input.type);
    fill(input, Tensor(api_, value).data, static_cast<std::uint64_t>(parameters.integer("seed")),
         inputs_.size());
    inputs_.push_back(value);
    described.set(input.name, describe(input));
  }
  return described;
}

std::int64_t Network::call() {
  for (Handle& output : outputs_) api_.release(std::exchange(output, nullptr));
  const auto start = Clock::now();
  api_(run, session_, Handle(), input_names_.data(), inputs_.data(), inputs_.size(),
       output_names_.data(), outputs_.size(), outputs_.data());
  return nanoseconds_since(start);
}

Network::Digest Network::digest() const {
  Digest digest;
  Sha256 hash;
  bool is_whole = true;
  std::vector<Handle> values = outputs_;
  for (std::size_t at = 0; at < values.size(); ++at) {
    Handle value = values[at];
    if (api_.get<int>(is_tensor, value) == 0) {
      for (int part = 0; part < static_cast<int>(api_.get<std::size_t>(get_value_count, value));
           ++part)
        values.push_back(api_.get(get_value, value, part, allocator_));
    } else {
      const Tensor tensor(api_, value);
      hash.add({reinterpret_cast<const char*>(tensor.data.data()), tensor.data.size()});
      is_whole = is_whole && element_bytes(tensor.type) > 0;
      digest.has_nan = digest.has_nan || has_nan(tensor.type, tensor.data);
    }
    if (at >= outputs_.size()) api_.release(value);
  }
  if (is_whole) digest.sha256 = hash.finish();
  return digest;
}

}  // namespace labbench::agent::onnx
