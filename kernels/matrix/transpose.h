#pragma once

#include <algorithm>
#include <cstddef>

namespace labbench::kernels {

// to[column][row] = from[row][column]. Strides are in elements.
template <class T>
void transpose(const T* from, std::size_t from_stride, T* to, std::size_t to_stride,
               std::size_t rows, std::size_t columns) {
  // The cache lines of this many rows stay in L1 even if they all fall into a few sets.
  constexpr std::size_t kRowsAtOnce = 16;
  for (std::size_t top = 0; top < rows; top += kRowsAtOnce) {
    const std::size_t bottom = std::min(top + kRowsAtOnce, rows);
    for (std::size_t column = 0; column < columns; ++column) {
      for (std::size_t row = top; row < bottom; ++row) {
        to[column * to_stride + row] = from[row * from_stride + column];
      }
    }
  }
}

}  // namespace labbench::kernels
