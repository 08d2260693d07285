#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/tensor_core/block_model.h"

namespace labbench::kernels::tensor_core {

// What stands behind a GPU's rules for whole FP8 GEMMs.
enum class Evidence : std::uint8_t {
  recorded,  // hardware recordings, which the tests reproduce
  stated,    // a published account
  assumed,   // the rules of a related GPU
};

// A GPU with FP8 tensor cores, as cuBLASLt drives it.
struct Gpu {
  std::string_view name;
  Generation generation;
  Evidence evidence = Evidence::assumed;
};

inline constexpr Gpu kRtx4060{"rtx-4060", Generation::ada, Evidence::stated};
inline constexpr Gpu kH100Pcie{"h100-pcie", Generation::hopper, Evidence::recorded};
inline constexpr Gpu kB200{"b200", Generation::blackwell};

std::vector<std::string> gpu_names();
// Null if there is none of that name.
const Gpu* find_gpu(std::string_view name);

// By CUDA compute capability; null if its FP8 arithmetic is not known. The driver's name for the
// device changes only the evidence, which is about single products and not about generations.
const Gpu* gpu_with_capability(int major, int minor, std::string_view device_name = {});

// A sentence for the user, or empty if recordings back the GPU's whole GEMMs.
std::string caveat_of(const Gpu& gpu);

}  // namespace labbench::kernels::tensor_core
