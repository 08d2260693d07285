#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/isa.h"
#include "kernels/tensor_core/gpus.h"
#include "kernels/tensor_core/problem.h"

namespace labbench::kernels::tensor_core {

// The bytes that the GPU would leave in d: row-major, little-endian codes. Threads and the
// instruction set change no bit. Throws std::invalid_argument for what cuBLASLt refuses.
std::vector<std::uint8_t> fp8_gemm(const Gpu& gpu, const Fp8Problem& problem,
                                   std::size_t threads = 1, Isa isa = best_isa());

// The code of d[m][n] alone, from the scalar block model. The problem must be one that fp8_gemm
// accepts.
std::uint32_t fp8_gemm_output(const Gpu& gpu, const Fp8Problem& problem, std::size_t m,
                              std::size_t n);

}  // namespace labbench::kernels::tensor_core
