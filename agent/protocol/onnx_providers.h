#pragma once

#include <array>
#include <string_view>

namespace labbench {

struct OnnxProvider {
  std::string_view name;
  std::string_view own_name;  // ONNX Runtime's, less "ExecutionProvider"
};

inline constexpr std::array<OnnxProvider, 7> kOnnxProviders{{{"cpu", "CPU"},
                                                             {"cuda", "CUDA"},
                                                             {"tensorrt", "Tensorrt"},
                                                             {"xnnpack", "Xnnpack"},
                                                             {"openvino", "OpenVINO"},
                                                             {"qnn", "QNN"},
                                                             {"webgpu", "WebGpu"}}};

}  // namespace labbench
