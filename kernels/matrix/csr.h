#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/matrix/buffer.h"
#include "kernels/matrix/matrix.h"

namespace labbench::kernels {

// Compressed sparse rows, with each row's columns in rising order.
struct Csr {
  explicit Csr(MatrixView dense);

  [[nodiscard]] std::size_t rows() const { return row_start.size() - 1; }
  [[nodiscard]] std::size_t nonzeros() const { return row_start.back(); }

  std::vector<std::size_t> row_start;
  Buffer<std::uint32_t> columns;
  Buffer<float> values;
};

}  // namespace labbench::kernels
