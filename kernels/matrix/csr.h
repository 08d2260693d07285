#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/matrix/buffer.h"
#include "kernels/matrix/matrix.h"

namespace labbench::kernels {

// Compressed sparse rows, with each row's columns in rising order, and no stored zero.
struct Csr {
  // With no rows yet. Only the room that gets used takes memory.
  Csr(std::size_t columns_in_all, std::size_t room);
  explicit Csr(MatrixView matrix);

  // With no `indices`, the row is dense. Zeros are left out, but there must be room for them.
  void add_row(std::span<const float> row, const std::uint32_t* indices = nullptr);

  [[nodiscard]] std::size_t rows() const { return row_start.size() - 1; }
  [[nodiscard]] std::size_t nonzeros() const { return row_start.back(); }
  [[nodiscard]] std::size_t length(std::size_t row) const {
    return row_start[row + 1] - row_start[row];
  }
  [[nodiscard]] MatrixView view() const {
    return {values.data(), rows(), depth, row_start.data(), columns.data()};
  }

  std::size_t depth;  // the number of columns
  std::vector<std::size_t> row_start{0};
  Buffer<std::uint32_t> columns;
  Buffer<float> values;
};

// Writes a compressed matrix's values into `zeros`, which is row-major.
void expand(MatrixView compressed, std::span<float> zeros);

}  // namespace labbench::kernels
