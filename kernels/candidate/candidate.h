#pragma once

#include <memory>

#include "kernels/kernel.h"

// The kernel that Setup::outside names, behind labbench_candidate.h.
namespace labbench::kernels {

Backend load_candidate(Api api, const Setup& setup);
// Throws std::runtime_error if the library's plan breaks the header's rules.
std::unique_ptr<Gemm> prepare_candidate(Api api, MatrixView weights, const Setup& setup);

}  // namespace labbench::kernels
