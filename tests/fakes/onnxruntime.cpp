// A libonnxruntime.so.1 around the one that REAL_ONNXRUNTIME names. Like a GPU build on a machine
// without cuDNN, it lists the CUDA provider and cannot append it. It adds each session's count of
// threads to the file THREADS_LOG.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "agent/workloads/onnx/api.h"

namespace {

using labbench::agent::onnx::Function;
using labbench::agent::onnx::Handle;

struct Base {
  void* const* (*get_api)(std::uint32_t);
  const char* (*get_version)();
};

const Base& real_base() {
  void* library = dlopen(std::getenv("REAL_ONNXRUNTIME"), RTLD_NOW);
  return *reinterpret_cast<const Base* (*)()>(dlsym(library, "OrtGetApiBase"))();
}

void* const* real_table = nullptr;

template <class... Arguments>
Handle call_real(Function function, Arguments... arguments) {
  return reinterpret_cast<Handle (*)(Arguments...)>(real_table[static_cast<std::size_t>(function)])(
      arguments...);
}

Handle list_providers(const char*** names, int* count) {
  static std::array providers{"CUDAExecutionProvider", "CPUExecutionProvider"};
  *names = providers.data();
  *count = providers.size();
  return nullptr;
}

Handle create_cuda_options(Handle* /*options*/) { return nullptr; }

Handle append_cuda(Handle /*options*/, Handle /*cuda_options*/) {
  constexpr auto kCreateStatus = Function{0};
  return call_real(kCreateStatus, 1, "libcudnn.so.9: cannot open shared object file");
}

Handle set_threads(Handle options, int threads) {
  std::ofstream(std::getenv("THREADS_LOG"), std::ios::app) << threads << "\n";
  return call_real(Function::set_intra_op_num_threads, options, threads);
}

void* const* get_api(std::uint32_t version) {
  static std::array<void*, static_cast<std::size_t>(Function::append_provider) + 1> table;
  real_table = real_base().get_api(version);
  std::copy_n(real_table, table.size(), table.begin());
  const auto replace = [](Function function, auto* own) {
    table.at(static_cast<std::size_t>(function)) = reinterpret_cast<void*>(own);
  };
  replace(Function::get_available_providers, list_providers);
  replace(Function::create_cuda_options, create_cuda_options);
  replace(Function::append_cuda, append_cuda);
  replace(Function::set_intra_op_num_threads, set_threads);
  return table.data();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const void* OrtGetApiBase() {
  static const Base kBase{get_api, real_base().get_version};
  return &kBase;
}
