#pragma once

#include <memory>

#include "kernels/gpu/device.h"

// The built-in GPU kernels, for either API. They keep the fixed chain, so they give the bits of
// the CPU's. A variant is the rows and columns of Y that one group of threads computes.
namespace labbench::kernels::gpu {

Variants dense_variants(const Setup& setup);
// `format` is fp32 or e4m3.
std::unique_ptr<Gemm> prepare_dense(Device& device, MatrixView weights, Format format,
                                    const Setup& setup);

std::unique_ptr<Gemm> prepare_csr(Device& device, MatrixView weights, const Setup& setup);

Variants sparse_variants(const Setup& setup);
std::unique_ptr<Gemm> prepare_sparse(Device& device, MatrixView weights, const Setup& setup);

struct GroupShape {
  explicit GroupShape(const std::string& variant)
      : rows(std::stoul(variant)), columns(std::stoul(variant.substr(variant.find('x') + 1))) {}

  std::size_t rows;
  std::size_t columns;
};

}  // namespace labbench::kernels::gpu
