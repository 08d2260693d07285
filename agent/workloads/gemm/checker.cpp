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

// A smaller row counts as this large, as its products underflow and so lose more than a roundoff.
constexpr double kLeastNorm = 0x1p-90;

// Of the activations, which are uniform on [-1, 1].
constexpr double kActivationRms = 0.578;

// Of an output's rounding error, in units of (the row's norm * RMS of x)^2.
struct Variance {
  // One rounding to nearest has a relative variance of 0.18 roundoff^2. There is one for each
  // non-zero, on a partial sum that is no larger than the whole on average, a few more for scales,
  // and one of the output.
  double of_sums = 0;
  // Activations may be truncated, which makes that four times as large.
  double of_inputs = 0;
};

struct RowSize {
  double norm;
  Variance variance;
};

// Beyond what X and Y have in fp32 anyway.
double extra_roundoff(const std::string& format) {
  return format == "fp32" ? 0 : kernels::unit_roundoff(format).value();
}

// Then the reference has the kernel's own X, and nothing is allowed for its rounding.
bool rounds_x_alike(const kernels::Formats& formats) {
  return formats.activations == kernels::kTensorE4m3;
}

double squared_roundoffs(double nonzeros, std::string_view accumulator) {
  const auto in = [](std::string_view format, double roundings) {
    return (roundings + 3) * std::pow(kernels::unit_roundoff(format).value(), 2);
  };
  if (accumulator != kernels::kPromotedAccumulator) return in(accumulator, nonzeros);
  // Each narrow sum holds only its own stretch of the row, so their errors do not grow with K.
  return in(accumulator, std::min<double>(nonzeros, kernels::kPromotionDepth)) +
         in("fp32", nonzeros);
}

RowSize size_of(std::span<const float> row, const kernels::Formats& formats) {
  std::array<double, 4> squares{};  // separate chains, as one would be four times slower
  std::size_t at = 0;
  for (; at + squares.size() <= row.size(); at += squares.size()) {
    for (std::size_t lane = 0; lane < squares.size(); ++lane) {
      squares[lane] += double{row[at + lane]} * row[at + lane];
    }
  }
  for (; at < row.size(); ++at) squares[0] += double{row[at]} * row[at];
  const auto nonzeros = static_cast<double>(std::ssize(row) - std::ranges::count(row, 0.F));
  if (nonzeros == 0) return {};
  const double sums = squared_roundoffs(nonzeros, formats.accumulator);
  return {std::max(std::sqrt(squares[0] + squares[1] + squares[2] + squares[3]), kLeastNorm),
          {0.18 * (sums + std::pow(extra_roundoff(formats.output), 2)),
           rounds_x_alike(formats) ? 0 : 0.72 * std::pow(extra_roundoff(formats.activations), 2)}};
}

// Many rows sum to a normal error, and eight deviations cover it. The error of one row's sums has
// exponential tails, because they can wander far; the second term is for those.
double tolerance_for(const Variance& total, double largest_of_sums) {
  return 8 * std::sqrt(total.of_sums + total.of_inputs) + 20 * std::sqrt(largest_of_sums);
}

// NaN fails too.
template <class Place>
double judge(double residual, double tolerance, const Place& place) {
  if (residual == 0) return 0;
  if (std::abs(residual) <= tolerance) return std::abs(residual) / tolerance;
  if (std::isnan(residual)) {
    throw RunFailure(Reason::wrong_result, place() + " holds a NaN or was not all written");
  }
  throw RunFailure(Reason::wrong_result,
                   place() + " is off by " + number_text(std::abs(residual)) +
                       ", and rounding in the declared formats explains at most " +
                       number_text(tolerance));
}

}  // namespace

Checker::Checker(const Reference& reference, std::uint64_t secret)
    : weights_(reference.weights),
      reference_(reference),
      narrow_(reference.declared != kernels::Formats{reference.declared.weights}),
      random_(secret, 0),
      u_(weights_.rows),
      u_times_weights_(weights_.columns) {
  if (reference.dequantized != nullptr) {
    require_likeness();
  } else if (reference.declared.weights == kernels::kTensorE4m3) {
    tensor_scale_ = scale_for(kernels::Format::e4m3, weights_.values());
  }
  std::vector<float> room;
  Variance total;
  double largest_of_sums = 0;
  double signal = 0;  // the variance of u'Y
  for (std::size_t m = 0; m < weights_.rows; ++m) {
    const std::span<const float> row = stored_row(m, room);
    const RowSize size = size_of(row, reference.declared);
    const std::uint64_t bits = random_.next();
    const double gain =
        ((bits & 1) != 0 ? 1 : -1) * (1 + static_cast<double>(bits >> 12) * 0x1p-52);
    const double u = u_[m] = size.norm == 0 ? gain * kEmptyRowWeight : gain / size.norm;
    if (const std::uint32_t* indices = weights_.indices_of(m)) {
      for (std::size_t at = 0; at < row.size(); ++at) u_times_weights_[indices[at]] += u * row[at];
    } else {
      for (std::size_t k = 0; k < row.size(); ++k) u_times_weights_[k] += u * row[k];
    }
    total.of_sums += gain * gain * size.variance.of_sums;
    total.of_inputs += gain * gain * size.variance.of_inputs;
    largest_of_sums = std::max(largest_of_sums, gain * gain * size.variance.of_sums);
    signal += size.norm == 0 ? 0 : gain * gain;
  }
  tolerance_ = tolerance_for(total, largest_of_sums);
  if (tolerance_ > std::sqrt(signal)) {
    throw RunFailure(Reason::unsupported,
                     "at this size its formats are so coarse that no check could tell a right "
                     "answer from zeros; use a wider accumulator");
  }
}

std::span<const float> Checker::stored_row(std::size_t m, std::vector<float>& room) const {
  const std::span<const float> row = weights_.row(m);
  if (reference_.dequantized != nullptr)
    return {reference_.dequantized + m * row.size(), row.size()};
  if (reference_.format == kernels::Format::fp32) return row;
  room.resize(row.size());
  if (tensor_scale_) {
    round_scaled(kernels::Format::e4m3, row, *tensor_scale_, room);
  } else {
    round_row(reference_.format, row, room);
  }
  return room;
}

double Checker::dot(std::size_t m, std::span<const float> row, std::span<const float> x,
                    std::size_t column) const {
  const std::size_t batch = x.size() / weights_.columns;
  const std::uint32_t* const indices = weights_.indices_of(m);
  double sum = 0;
  for (std::size_t at = 0; at < row.size(); ++at)
    sum += double{row[at]} * x[(indices == nullptr ? at : indices[at]) * batch + column];
  return sum;
}

std::span<const float> Checker::stored_x(std::span<const float> x, std::vector<float>& room) const {
  if (!rounds_x_alike(reference_.declared)) return x;
  room.resize(x.size());
  round_scaled(kernels::Format::e4m3, x, scale_for(kernels::Format::e4m3, x), room);
  return room;
}

// A kernel must not choose weights that suit a wrong answer. Signs alone lose 50% to 60%.
void Checker::require_likeness() const {
  const std::string& format = reference_.declared.weights;
  const double most = std::min(2 * kernels::unit_roundoff(format).value_or(1), 0.7);
  double squares = 0;
  double error_squares = 0;
  for (std::size_t at = 0; at < weights_.rows * weights_.columns; ++at) {
    const double error = double{weights_.data[at]} - reference_.dequantized[at];
    squares += double{weights_.data[at]} * weights_.data[at];
    error_squares += error * error;
  }
  if (error_squares <= most * most * squares) return;
  throw RunFailure(Reason::wrong_result, "its dequantized weights differ from W by " +
                                             number_text(100 * std::sqrt(error_squares / squares)) +
                                             "% RMS, and " + format + " explains at most " +
                                             number_text(100 * most) + "%");
}

double Checker::check(std::span<const float> x, std::span<const float> y) {
  std::vector<float> room;
  x = stored_x(x, room);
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
    // A small column may share its scale with large ones.
    if (narrow_) column_rms[n] = std::max(column_rms[n], kActivationRms);
    worst = std::max(worst, judge(residuals[n], tolerance_ * column_rms[n],
                                  [&] { return "column " + std::to_string(n) + " of Y"; }));
  }
  // A wide tolerance of a column can hide single outputs.
  for (int row = narrow_ ? 16 : 1; row > 0; --row) {
    worst = std::max(worst, check_samples(x, y, column_rms));
  }
  return worst;
}

double Checker::check_samples(std::span<const float> x, std::span<const float> y,
                              const std::vector<double>& column_rms) {
  const std::size_t batch = column_rms.size();
  const auto m = static_cast<std::size_t>(random_.below(weights_.rows));
  std::vector<float> room;
  const std::span<const float> row = stored_row(m, room);
  const RowSize size = size_of(row, reference_.declared);
  const double tolerance = size.norm * tolerance_for(size.variance, size.variance.of_sums);
  double worst = 0;
  for (std::size_t sample = 0; sample < std::min<std::size_t>(batch, 4); ++sample) {
    const auto n = static_cast<std::size_t>(random_.below(batch));
    worst = std::max(
        worst, judge(y[m * batch + n] - dot(m, row, x, n), tolerance * column_rms[n],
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
  std::vector<float> row_room;
  std::vector<float> room;
  const std::span<const float> rounded_x = stored_x(x, room);
  Accuracy sums{.outputs = rows * columns};
  for (std::size_t sample = 0; sample < rows; ++sample) {
    const auto m = rows == weights_.rows ? sample : random.below(weights_.rows);
    const auto left = random.below(batch - columns + 1);
    const std::span<const float> rounded = stored_row(m, row_room);
    for (std::size_t n = left; n < left + columns; ++n) {
      const double reference = dot(m, rounded, rounded_x, n);
      const double exact = dot(m, weights_.row(m), x, n);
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
