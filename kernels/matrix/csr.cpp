#include "kernels/matrix/csr.h"

namespace labbench::kernels {

Csr::Csr(std::size_t columns_in_all, std::size_t room)
    : depth(columns_in_all), columns(room), values(room) {}

Csr::Csr(MatrixView matrix) : Csr(matrix.columns, matrix.values().size()) {
  row_start.reserve(matrix.rows + 1);
  for (std::size_t row = 0; row < matrix.rows; ++row)
    add_row(matrix.row(row), matrix.indices_of(row));
}

void Csr::add_row(std::span<const float> row, const std::uint32_t* indices) {
  std::uint32_t* const column_out = columns.data();
  float* const value_out = values.data();
  std::size_t count = nonzeros();
  // Always write, and advance past non-zeros only: a branch here is not predictable.
  for (std::uint32_t at = 0; at < row.size(); ++at) {
    const float value = row[at];
    column_out[count] = indices == nullptr ? at : indices[at];
    value_out[count] = value;
    count += static_cast<std::size_t>(value != 0);
  }
  row_start.push_back(count);
}

void expand(MatrixView compressed, std::span<float> zeros) {
  for (std::size_t row = 0; row < compressed.rows; ++row) {
    const std::uint32_t* column = compressed.indices_of(row);
    for (const float value : compressed.row(row))
      zeros[row * compressed.columns + *column++] = value;
  }
}

}  // namespace labbench::kernels
