#include "agent/workloads/gemm/checker.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "agent/protocol/failure.h"
#include "agent/protocol/sha256.h"
#include "agent/protocol/units.h"

namespace labbench::agent::gemm {
namespace {

// An empty row's outputs must be zero: with this weight, anything else swamps its column.
constexpr double kEmptyRowWeight = 1e30;

struct RowSize {
  double norm;
  // Of an output's rounding error, in units of (2^-24 * norm * RMS of x)^2. One rounding has a
  // relative variance of 0.18 in those units. There is one for each non-zero, on a partial sum
  // that is no larger than the whole on average, and a few more for scales.
  double variance;
};

RowSize size_of(std::span<const float> row) {
  std::array<double, 4> squares{};  // separate chains, as one would be four times slower
  std::size_t at = 0;
  for (; at + squares.size() <= row.size(); at += squares.size()) {
    for (std::size_t lane = 0; lane < squares.size(); ++lane) {
      squares[lane] += double{row[at + lane]} * row[at + lane];
    }
  }
  for (; at < row.size(); ++at) squares[0] += double{row[at]} * row[at];
  const auto nonzeros = static_cast<double>(std::ssize(row) - std::ranges::count(row, 0.F));
  return {std::sqrt(squares[0] + squares[1] + squares[2] + squares[3]),
          nonzeros == 0 ? 0 : 0.18 * (nonzeros + 3)};
}

// Many rows sum to a normal error, and eight deviations cover it. One row's error has exponential
// tails, because its partial sums can wander far; the second term is for those.
double tolerance_for(double total_variance, double largest_variance) {
  return 0x1p-24 * (8 * std::sqrt(total_variance) + 20 * std::sqrt(largest_variance));
}

double dot(std::span<const float> row, std::span<const float> x, std::size_t column) {
  const std::size_t batch = x.size() / row.size();
  double sum = 0;
  for (std::size_t k = 0; k < row.size(); ++k) sum += double{row[k]} * x[k * batch + column];
  return sum;
}

// NaN fails too.
template <class Place>
double judge(double residual, double tolerance, const Place& place) {
  if (residual == 0) return 0;
  if (std::abs(residual) <= tolerance) return std::abs(residual) / tolerance;
  if (std::isnan(residual)) {
    throw RunFailure(Reason::wrong_result, place() + " holds a NaN or was not all written");
  }
  throw RunFailure(Reason::wrong_result, place() + " is off by " + number_text(std::abs(residual)) +
                                             ", and fp32 rounding explains at most " +
                                             number_text(tolerance));
}

}  // namespace

Checker::Checker(kernels::MatrixView weights, kernels::Format format, std::uint64_t secret)
    : weights_(weights),
      format_(format),
      random_(secret, 0),
      u_(weights.rows),
      u_times_weights_(weights.columns) {
  std::vector<float> row(weights.columns);
  double total_variance = 0;
  double largest_variance = 0;
  for (std::size_t m = 0; m < weights.rows; ++m) {
    round_row(format, weights.row(m), row);
    const RowSize size = size_of(row);
    const std::uint64_t bits = random_.next();
    const double gain =
        ((bits & 1) != 0 ? 1 : -1) * (1 + static_cast<double>(bits >> 12) * 0x1p-52);
    const double u = u_[m] = size.norm == 0 ? gain * kEmptyRowWeight : gain / size.norm;
    for (std::size_t k = 0; k < row.size(); ++k) u_times_weights_[k] += u * row[k];
    total_variance += gain * gain * size.variance;
    largest_variance = std::max(largest_variance, gain * gain * size.variance);
  }
  tolerance_ = tolerance_for(total_variance, largest_variance);
}

double Checker::check(std::span<const float> x, std::span<const float> y) {
  const std::size_t batch = x.size() / weights_.columns;
  std::vector<double> residuals(batch);
  std::vector<double> column_rms(batch);
  for (std::size_t m = 0; m < weights_.rows; ++m) {
    const double u = u_[m];
    for (std::size_t n = 0; n < batch; ++n) residuals[n] += u * y[m * batch + n];
  }
  for (std::size_t k = 0; k < weights_.columns; ++k) {
    const double factor = u_times_weights_[k];
    for (std::size_t n = 0; n < batch; ++n) {
      const double value = x[k * batch + n];
      residuals[n] -= factor * value;
      column_rms[n] += value * value;
    }
  }
  double worst = 0;
  for (std::size_t n = 0; n < batch; ++n) {
    column_rms[n] = std::sqrt(column_rms[n] / static_cast<double>(weights_.columns));
    worst = std::max(worst, judge(residuals[n], tolerance_ * column_rms[n],
                                  [&] { return "column " + std::to_string(n) + " of Y"; }));
  }
  return std::max(worst, check_samples(x, y, column_rms));
}

double Checker::check_samples(std::span<const float> x, std::span<const float> y,
                              const std::vector<double>& column_rms) {
  const std::size_t batch = column_rms.size();
  const auto m = static_cast<std::size_t>(random_.below(weights_.rows));
  std::vector<float> row(weights_.columns);
  round_row(format_, weights_.row(m), row);
  const RowSize size = size_of(row);
  const double tolerance = size.norm * tolerance_for(size.variance, size.variance);
  double worst = 0;
  for (std::size_t sample = 0; sample < std::min<std::size_t>(batch, 4); ++sample) {
    const auto n = static_cast<std::size_t>(random_.below(batch));
    worst = std::max(
        worst, judge(y[m * batch + n] - dot(row, x, n), tolerance * column_rms[n],
                     [&] { return "Y[" + std::to_string(m) + "][" + std::to_string(n) + "]"; }));
  }
  return worst;
}

Accuracy Checker::accuracy(std::span<const float> x, std::span<const float> y,
                           std::uint64_t seed) const {
  constexpr std::size_t kOutputs = 1024;
  const std::size_t batch = x.size() / weights_.columns;
  const std::size_t columns = std::min<std::size_t>(batch, 8);
  const std::size_t rows = std::min(weights_.rows, kOutputs / columns);
  kernels::Random random(seed, 0);
  std::vector<float> rounded(weights_.columns);
  Accuracy sums{.outputs = rows * columns};
  for (std::size_t sample = 0; sample < rows; ++sample) {
    const auto m = rows == weights_.rows ? sample : random.below(weights_.rows);
    const auto left = random.below(batch - columns + 1);
    round_row(format_, weights_.row(m), rounded);
    for (std::size_t n = left; n < left + columns; ++n) {
      const double reference = dot(rounded, x, n);
      const double exact =
          format_ == kernels::Format::fp32 ? reference : dot(weights_.row(m), x, n);
      const double error = y[m * batch + n] - reference;
      sums.reference += reference * reference;
      sums.error += error * error;
      sums.fp32_reference += exact * exact;
      sums.format_error += (reference - exact) * (reference - exact);
    }
  }
  return sums;
}

std::string output_sha256(std::span<const float> y) {
  Sha256 hash;
  std::array<float, 1024> chunk{};
  while (!y.empty()) {
    const std::size_t count = std::min(chunk.size(), y.size());
    for (std::size_t at = 0; at < count; ++at) chunk[at] = y[at] + 0.F;
    hash.add({reinterpret_cast<const char*>(chunk.data()), count * sizeof(float)});
    y = y.subspan(count);
  }
  return hash.finish();
}

}  // namespace labbench::agent::gemm
