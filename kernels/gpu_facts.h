#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace labbench::kernels {

// How a kernel reaches its GPU.
enum class Api : std::uint8_t { none, cuda, opencl };
constexpr std::array<std::string_view, 3> names_of(Api /*unused*/) {
  return {"none", "cuda", "opencl"};
}

// One of an API's GPUs, in the order that it lists them; or OpenCL's first CPU device.
struct GpuChoice {
  std::size_t index = 0;
  bool on_cpu = false;
};

struct GpuFacts {
  std::string name;
  std::string type = "gpu";  // or, in OpenCL, "cpu"
  std::string driver;
  std::optional<std::string> pci_address;  // as in "0000:3b:00.0"
  std::optional<int> capability;           // in CUDA: 90 is 9.0
  std::size_t compute_units = 0;
  std::uint64_t cache_bytes = 0;  // of the last level; unless `knows_cache`, an upper bound
  bool knows_cache = true;
  std::uint64_t free_bytes = 0;
  bool exclusive = false;  // one process at a time may use it

  void members(auto&& visit) {
    visit("name", name);
    visit("type", type);
    visit("driver", driver);
    visit("pci_address", pci_address);
    visit("capability", capability);
    visit("compute_units", compute_units);
    visit("cache_bytes", cache_bytes);
    visit("knows_cache", knows_cache);
    visit("free_bytes", free_bytes);
    visit("exclusive", exclusive);
  }
};

// How a GPU's outputs compare, bit for bit, with the tensor-core emulator's.
struct EmulatorCheck {
  std::string gpu;  // whose rules it followed
  std::uint64_t outputs = 0;
  std::uint64_t mismatches = 0;

  void members(auto&& visit) {
    visit("gpu", gpu);
    visit("outputs", outputs);
    visit("mismatches", mismatches);
  }
};

}  // namespace labbench::kernels
