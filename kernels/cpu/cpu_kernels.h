#pragma once

#include <memory>

#include "kernels/kernel.h"

// The built-in CPU kernels. Each computes an output as one chain of fused multiply-adds in rising
// k, from +0, and then applies the row's scale if there is one. Vectors and threads run across
// outputs and never along k, so blocking, vector width and thread count change no bit.
namespace labbench::kernels {

// Dense weights, vectors along the batch.
std::unique_ptr<Gemm> prepare_wide_gemm(MatrixView weights, Format format, const Setup& setup);
// Dense weights, vectors across rows: for batches that would leave lanes empty.
std::unique_ptr<Gemm> prepare_skinny_gemm(MatrixView weights, Format format, const Setup& setup);
// Whichever of those suits the batch.
std::unique_ptr<Gemm> prepare_dense_gemm(MatrixView weights, Format format, const Setup& setup);

std::unique_ptr<Gemm> prepare_csr_gemm(MatrixView weights, const Setup& setup);
// In whichever layout promises to be the fastest, be it dense. `format` is fp32 or e4m3.
std::unique_ptr<Gemm> prepare_sparse_gemm(MatrixView weights, Format format, const Setup& setup);
// To force one, name it as the variant. Those that do not suit the batch are left out.
Variants sparse_layouts(const Setup& setup);

}  // namespace labbench::kernels
