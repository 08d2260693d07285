#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/run_spec.h"

// What the host and the agent both know of models.
namespace labbench {

// The other files that make up a model, named from its folder: the later parts of a split GGUF
// file, or an ONNX file's external data. Throws std::runtime_error if it is not a model for
// `workload`.
std::vector<std::string> companions_of(const std::filesystem::path& model,
                                       std::string_view workload);

// The parameter that sets an ONNX dimension, such as dim_sequence_length.
std::string dimension_parameter(std::string_view dimension);
inline constexpr std::string_view kDimensionPrefix = "dim_";

inline bool runs_model_on_gpu(const RunSpec& spec) {
  const Fields& parameters = spec.parameters;
  if (spec.workload == kLlamaWorkload)
    return parameters.has("gpu_layers") && !parameters.is("gpu_layers", std::int64_t{0});
  return spec.workload == kOnnxWorkload &&
         (parameters.is("provider", "cuda") || parameters.is("provider", "tensorrt") ||
          parameters.is("provider", "webgpu"));
}

inline bool is_of_model(const RunSpec& spec) {
  return spec.workload == kLlamaWorkload || spec.workload == kOnnxWorkload;
}

}  // namespace labbench
