#include "kernels/matrix/csr.h"

namespace labbench::kernels {

// The buffers have room for every element, but only the pages that are written get memory.
Csr::Csr(MatrixView dense)
    : row_start(dense.rows + 1),
      columns(dense.rows * dense.columns),
      values(dense.rows * dense.columns) {
  std::uint32_t* const column_out = columns.data();
  float* const value_out = values.data();
  std::size_t count = 0;
  for (std::size_t row = 0; row < dense.rows; ++row) {
    std::uint32_t column = 0;
    // Always write, and advance past non-zeros only: a branch here is not predictable.
    for (const float value : dense.row(row)) {
      column_out[count] = column++;
      value_out[count] = value;
      count += static_cast<std::size_t>(value != 0);
    }
    row_start[row + 1] = count;
  }
}

}  // namespace labbench::kernels
