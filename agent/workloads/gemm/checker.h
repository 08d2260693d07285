#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/protocol/raw.h"
#include "kernels/matrix/formats.h"
#include "kernels/matrix/matrix.h"
#include "kernels/matrix/number_format.h"
#include "kernels/matrix/random.h"

namespace labbench::agent::gemm {

// What a kernel's outputs are held to.
struct Reference {
  kernels::MatrixView weights;
  kernels::Format format = kernels::Format::fp32;  // that they are rounded to,
  kernels::Formats declared;
  const float* dequantized = nullptr;  // unless the kernel has given its own values
};

// Checks Y = W X in O((M + K) N), against W as the kernel stores it, and against X as the kernel
// rounds it if its format says exactly how.
//
// With a secret vector u, each column must have u'Y = (u'W) X to within what the declared formats
// explain. The entries of u have random signs, and sizes from 1 to 2 over their row's norm, so that
// every output weighs about the same and two wrong ones cannot cancel. The tolerance is
// statistical: the worst-case bound is so wide that it would pass a product computed in bf16.
class Checker {
 public:
  // Throws a RunFailure if a wrong answer could pass for one in such formats.
  Checker(const Reference& reference, std::uint64_t secret);

  // For a column of X whose RMS is 1.
  [[nodiscard]] double tolerance() const { return tolerance_; }

  // Returns the worst residual as a share of its tolerance, or throws a wrong-result RunFailure.
  // A few outputs of a secret row are also checked one by one.
  double check(std::span<const float> x, std::span<const float> y);

  // On a sample of outputs that depends on `seed` alone.
  [[nodiscard]] Accuracy accuracy(std::span<const float> x, std::span<const float> y,
                                  std::uint64_t seed) const;

 private:
  // The values that `weights_` stores for the row, as the kernel has them.
  std::span<const float> stored_row(std::size_t m, std::vector<float>& room) const;
  [[nodiscard]] double dot(std::size_t m, std::span<const float> row, std::span<const float> x,
                           std::size_t column) const;
  std::span<const float> stored_x(std::span<const float> x, std::vector<float>& room) const;
  void require_likeness() const;
  double check_samples(std::span<const float> x, std::span<const float> y,
                       const std::vector<double>& column_rms);

  kernels::MatrixView weights_;
  Reference reference_;
  bool narrow_;                        // in anything but the weights
  std::optional<float> tensor_scale_;  // if all rows share one
  kernels::Random random_;
  std::vector<double> u_;
  std::vector<double> u_times_weights_;
  double tolerance_ = 0;
};

// Of the floats as little-endian bytes, with -0 read as +0.
std::string output_sha256(std::span<const float> y);

}  // namespace labbench::agent::gemm
