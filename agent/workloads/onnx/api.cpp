#include "agent/workloads/onnx/api.h"

#include "kernels/kernel.h"

namespace labbench::agent::onnx {

Api::Api()
    : library_(
          {"libonnxruntime.so.1", "libonnxruntime.so"},
          "install ONNX Runtime, and name its folder in the device's env: {LD_LIBRARY_PATH: ...}") {
  // The first release that can forbid a fall back to the CPU. Older ones ignore that setting.
  constexpr std::uint32_t kVersion = 16;
  struct Base {
    void* const* (*get_api)(std::uint32_t);
    const char* (*get_version)();
  };
  const Base* base = library_.function<const Base*()>("OrtGetApiBase")();
  version_ = base->get_version();
  table_ = base->get_api(kVersion);
  if (table_ == nullptr)
    throw kernels::Unsupported("ONNX Runtime " + version_ + " is too old; install 1.16 or later");
}

}  // namespace labbench::agent::onnx
