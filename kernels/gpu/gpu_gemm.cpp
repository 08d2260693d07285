#include "kernels/gpu/gpu_gemm.h"

#include <cstring>
#include <vector>

namespace labbench::kernels::gpu {

void GpuGemm::run(const float* x, float* y) {
  std::vector<std::byte> bytes(x_bytes());
  encode_x(x, bytes);
  const Memory device_x = device_.copy_of(std::span(bytes));
  const Memory device_y = device_.allocate(y_bytes());
  device_.fill(device_y, 0xFF, y_bytes());
  launch(device_x, device_y);
  device_.finish();
  bytes.resize(y_bytes());
  device_.download(device_y, bytes);
  decode_y(bytes, y);
}

void GpuGemm::encode_x(const float* x, std::span<std::byte> encoded) const {
  std::memcpy(encoded.data(), x, encoded.size());
}

void GpuGemm::decode_y(std::span<const std::byte> encoded, float* y) const {
  std::memcpy(y, encoded.data(), encoded.size());
}

}  // namespace labbench::kernels::gpu
