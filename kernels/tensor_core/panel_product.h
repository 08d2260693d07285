#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/cpu/thread_pool.h"
#include "kernels/isa.h"
#include "kernels/matrix/buffer.h"
#include "kernels/tensor_core/problem.h"

namespace labbench::kernels::tensor_core {

// Where the output for one row of each operand goes, in outputs from `data`.
struct Destination {
  void* data;
  std::size_t packed_stride;
  std::size_t other_stride;

  void put(std::size_t packed_row, std::size_t other_row, std::size_t bytes,
           std::uint32_t code) const;
};

// The vector path: one FP8 matrix, packed once, times others that have `other_rows` rows. Vectors
// run across the packed rows. Codes that are not finite count as zero. Neither matrix is empty.
class PanelProduct {
 public:
  PanelProduct(Generation generation, const Algorithm& algorithm, Fp8Matrix packed,
               std::size_t other_rows, std::size_t threads, Isa isa);

  void multiply(Fp8Matrix other, const Epilogue& epilogue, Destination destination);

 private:
  void pack(Fp8Matrix matrix, Range panels);
  void decode_other(Fp8Matrix other, Range rows);
  std::span<const float> sums_of(std::size_t panel, Range rows, std::size_t thread);

  const Routines& routines_;
  BlockModel model_;
  Summation summation_;
  Encoding encoding_;
  std::size_t rows_;
  std::size_t width_;  // of a panel
  std::size_t depth_;  // padded to whole blocks
  std::shared_ptr<ThreadPool> pool_;
  Buffer<std::uint8_t> codes_;     // [panel][k][row], with the rows zipped for Routines::widen
  Buffer<std::int8_t> exponents_;  // [panel][k][row]
  Buffer<float> other_values_;     // [row][k]
  Buffer<std::int8_t> other_exponents_;
  std::vector<Buffer<float>> rooms_;  // for each thread: a widened tile, then its sums
};

}  // namespace labbench::kernels::tensor_core
