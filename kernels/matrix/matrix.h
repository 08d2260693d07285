#pragma once

#include <cstddef>
#include <span>

namespace labbench::kernels {

// A row-major fp32 matrix that someone else owns.
struct MatrixView {
  const float* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;

  [[nodiscard]] std::span<const float> row(std::size_t index) const {
    return {data + index * columns, columns};
  }
};

}  // namespace labbench::kernels
