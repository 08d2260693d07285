#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/kernel.h"
#include "kernels/matrix/csr.h"

// The ways in which `sparse` can store a matrix.
namespace labbench::kernels {

// A matrix's non-zeros in the format of the kernel.
struct SparseWeights {
  SparseWeights(MatrixView matrix, Format its_format);

  // Copies non-zero `from` to place `to` of an array in that format.
  void put(std::size_t from, std::byte* array, std::size_t to) const {
    if (format == Format::fp32) {
      std::memcpy(array + to * sizeof(float), &csr.values[from], sizeof(float));
    } else {
      array[to] = codes[from];
    }
  }

  Csr csr;
  Format format;
  Buffer<std::byte> codes;    // for E4M3
  std::vector<float> scales;  // likewise, by row
};

// What a call would take, by a model of a core that does two vector loads and two multiply-adds in
// a cycle. It only has to rank the layouts.
struct Offer {
  std::string layout;
  double cycles;
  double weight_bytes;
  std::function<std::unique_ptr<Gemm>()> prepare;
};

// Vectors along the batch, in blocks for the caches; and the same with bundles of rows.
void offer_blocks(const SparseWeights& weights, const Setup& setup, std::vector<Offer>& offers);
// Vectors across rows, for small batches.
void offer_windows(const SparseWeights& weights, const Setup& setup, std::vector<Offer>& offers);

}  // namespace labbench::kernels
