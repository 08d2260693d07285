#pragma once

#include <cmath>
#include <istream>

#include "kernels/files/matrix_file.h"

// The parts of read_matrix. `name` is for messages.
namespace labbench::kernels {

Csr read_matrix_market(std::istream& text, const std::string& name);
Csr read_smtx(std::istream& text, const std::string& name, std::uint64_t seed);
Csr read_npy(std::istream& bytes, std::uint64_t size, const std::string& name);

// Beyond this, a row's fp32 sum could overflow.
inline bool is_usable_weight(double value) { return std::abs(value) <= 1e30; }
inline constexpr const char* kUnusableWeight = "a weight must be finite, and at most 1e30 in size";

inline bool is_usable_shape(std::uint64_t rows, std::uint64_t columns) {
  return rows >= 1 && columns >= 1 && rows <= kMostExtent && columns <= kMostExtent;
}
inline constexpr const char* kUnusableShape = "rows and columns must number from 1 to 16777216";

}  // namespace labbench::kernels
