#pragma once

#include <cstddef>
#include <span>

#include "kernels/gpu/device.h"

namespace labbench::kernels::gpu {

// A product whose weights are on a GPU. `launch` is what gets timed; `run` adds the transfers.
class GpuGemm : public Gemm {
 public:
  GpuGemm(Device& device, MatrixView weights, std::size_t batch)
      : device_(device), rows_(weights.rows), depth_(weights.columns), batch_(batch) {}

  void run(const float* x, float* y) final;

  // Queues the work.
  virtual void launch(const Memory& x, const Memory& y) = 0;

  // X and Y as the device holds them: row-major fp32, but for a kernel of a narrow format, which
  // takes them as a model in that format would have them.
  [[nodiscard]] virtual std::size_t x_bytes() const { return depth_ * batch_ * sizeof(float); }
  [[nodiscard]] virtual std::size_t y_bytes() const { return rows_ * batch_ * sizeof(float); }
  virtual void encode_x(const float* x, std::span<std::byte> encoded) const;
  virtual void decode_y(std::span<const std::byte> encoded, float* y) const;

  [[nodiscard]] Device& device() const { return device_; }

 protected:
  Device& device_;
  std::size_t rows_;
  std::size_t depth_;
  std::size_t batch_;
};

}  // namespace labbench::kernels::gpu
