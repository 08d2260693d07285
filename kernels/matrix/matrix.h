#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace labbench::kernels {

// An fp32 matrix that someone else owns: row-major, or compressed sparse rows with each row's
// columns in rising order. Only kernels that skip zeros are given the latter.
struct MatrixView {
  const float* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  const std::size_t* row_start = nullptr;  // if it is compressed
  const std::uint32_t* indices = nullptr;

  [[nodiscard]] bool is_compressed() const { return row_start != nullptr; }
  [[nodiscard]] std::size_t start_of(std::size_t row) const {
    return is_compressed() ? row_start[row] : row * columns;
  }

  // The values that are stored.
  [[nodiscard]] std::span<const float> values() const { return {data, start_of(rows)}; }
  [[nodiscard]] std::span<const float> row(std::size_t index) const {
    return {data + start_of(index), data + start_of(index + 1)};
  }
  // Null unless it is compressed.
  [[nodiscard]] const std::uint32_t* indices_of(std::size_t row) const {
    return is_compressed() ? indices + row_start[row] : nullptr;
  }
};

}  // namespace labbench::kernels
