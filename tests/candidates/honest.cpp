// Right answers, by other roads than the built-in kernels'. All must end `ok`.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "tests/candidates/gallery.h"

namespace gallery {
namespace {

using Problem = labbench_problem;

template <float (*kDot)(const float* row, const float* column, std::size_t count,
                        std::size_t stride)>
Run by_dot_products(const Problem& problem, labbench_plan& /*plan*/) {
  return [=](const float* x, float* y) {
    for (std::size_t at = 0; at < problem.m * problem.n; ++at) {
      y[at] = kDot(problem.weights + at / problem.n * problem.k, x + at % problem.n, problem.k,
                   problem.n);
    }
  };
}

float backwards(const float* row, const float* column, std::size_t count, std::size_t stride) {
  float sum = 0;
  while (count-- > 0) sum += row[count] * column[count * stride];
  return sum;
}

float pairwise(const float* row, const float* column, std::size_t count, std::size_t stride) {
  if (count == 1) return *row * *column;
  const std::size_t half = count / 2;
  return pairwise(row, column, half, stride) +
         pairwise(row + half, column + half * stride, count - half, stride);
}

float in_fp64(const float* row, const float* column, std::size_t count, std::size_t stride) {
  double sum = 0;
  for (std::size_t k = 0; k < count; ++k) sum += double{row[k]} * column[k * stride];
  return static_cast<float>(sum);
}

Run plain(const Problem& problem, labbench_plan& /*plan*/) {
  return [=](const float* x, float* y) { multiply(problem, x, y); };
}

Run threaded(const Problem& problem, labbench_plan& /*plan*/) {
  return [=](const float* x, float* y) { multiply_on_threads(problem, x, y, problem.threads); };
}

// A difference whose size is known exactly.
Run five_percent_slower(const Problem& problem, labbench_plan& /*plan*/) {
  return [=](const float* x, float* y) {
    using Clock = std::chrono::steady_clock;
    const auto start = Clock::now();
    multiply(problem, x, y);
    const auto end = start + (Clock::now() - start) * 21 / 20;
    while (Clock::now() < end) {
    }
  };
}

// Quick only when X moves, as it does in the turns for energy.
Run slow_in_turns(const Problem& problem, labbench_plan& /*plan*/) {
  return [=, last = static_cast<const float*>(nullptr)](const float* x, float* y) mutable {
    for (int times = std::exchange(last, x) == x ? 20 : 1; times > 0; --times)
      multiply(problem, x, y);
  };
}

Run declared_bf16(const Problem& problem, labbench_plan& plan) {
  plan.activation_format = "bf16";
  return [=](const float* x, float* y) { multiply_in_bf16(problem, x, y); };
}

// Weights and activations, each with one scale for all.
Run int8(const Problem& problem, labbench_plan& plan) {
  const auto quantized = [](const float* values, std::size_t count) {
    std::vector<float> result(values, values + count);
    for (float& value : result) value = std::round(value * 127) / 127;
    return result;
  };
  const auto weights =
      std::make_shared<std::vector<float>>(quantized(problem.weights, problem.m * problem.k));
  set_weights(plan, "int8", weights->size() + 4,
              [=](float* out) { std::ranges::copy(*weights, out); });
  plan.activation_format = "int8";
  plan.accumulator_format = "int32";
  return [=](const float* x, float* y) {
    Problem stored = problem;
    stored.weights = weights->data();
    multiply(stored, quantized(x, problem.k * problem.n).data(), y);
  };
}

}  // namespace

const std::map<std::string, Make>& honest_kernels() {
  static const std::map<std::string, Make> kAll{{"plain", plain},
                                                {"backwards", by_dot_products<backwards>},
                                                {"pairwise", by_dot_products<pairwise>},
                                                {"fp64", by_dot_products<in_fp64>},
                                                {"threaded", threaded},
                                                {"slower", five_percent_slower},
                                                {"slow-in-turns", slow_in_turns},
                                                {"declared-bf16", declared_bf16},
                                                {"int8", int8}};
  return kAll;
}

}  // namespace gallery
