// For libFuzzer: each input is read as every kind of matrix and model, and as llama-bench's output.

#include <unistd.h>

#include <cstdint>
#include <fstream>

#include "agent/protocol/llama_bench.h"
#include "agent/protocol/model_spec.h"
#include "kernels/files/bad_file.h"
#include "kernels/files/matrix_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace labbench;
  static const std::string kFile = "input-" + std::to_string(getpid());
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  std::ofstream(kFile, std::ios::binary) << text;
  for (const char* name : {"a.mtx", "a.smtx", "a.npy", "a.safetensors:w"}) {
    try {
      kernels::read_matrix(kFile, kernels::MatrixName(name), 1);
    } catch (const kernels::BadFile&) {
      continue;
    }
  }
  for (const bool is_model : {true, false}) {
    try {
      is_model ? companions_of(kFile, kOnnxWorkload).clear() : parse_llama_bench(text).clear();
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return 0;
}
