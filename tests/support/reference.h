#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "kernels/matrix/generate.h"
#include "kernels/matrix/matrix.h"
#include "kernels/matrix/random.h"

namespace labbench::test {

// The definition of the fixed chain.
inline std::vector<float> scalar_gemm(kernels::MatrixView weights, std::span<const float> x) {
  const std::size_t batch = x.size() / weights.columns;
  std::vector<float> y(weights.rows * batch);
  for (std::size_t m = 0; m < weights.rows; ++m) {
    for (std::size_t n = 0; n < batch; ++n) {
      float sum = 0;
      for (std::size_t k = 0; k < weights.columns; ++k) {
        sum = std::fmaf(weights.row(m)[k], x[k * batch + n], sum);
      }
      y[m * batch + n] = sum;
    }
  }
  return y;
}

// The inputs that a spec with this recipe and batch stands for.
struct Inputs {
  Inputs(const kernels::WeightRecipe& its_recipe, std::size_t batch)
      : recipe(its_recipe), weights(recipe.rows * recipe.columns), x(recipe.columns * batch) {
    kernels::generate_weights(recipe, weights);
    kernels::generate_activations(recipe.seed, 0, x);
  }

  [[nodiscard]] kernels::MatrixView view() const {
    return {weights.data(), recipe.rows, recipe.columns};
  }

  kernels::WeightRecipe recipe;
  std::vector<float> weights;
  std::vector<float> x;
};

// From 1 to `most`, with small values as likely as large ones.
inline std::size_t random_extent(kernels::Random& random, std::size_t most) {
  const std::size_t limit = most >> random.below(4) * random.below(3);
  return 1 + random.below(limit == 0 ? 1 : limit);
}

inline kernels::WeightRecipe random_recipe(kernels::Random& random, std::size_t most_rows,
                                           std::size_t most_columns) {
  using Kind = kernels::Pattern::Kind;
  const std::vector<kernels::Pattern> patterns{
      {}, {}, {Kind::rows}, {Kind::n_of_m, 2, 4}, {Kind::block, 3, 5}};
  const std::vector<double> sparsities{0, 0.3, 0.5, 0.87, 0.98};
  return {random_extent(random, most_rows), random_extent(random, most_columns),
          sparsities[random.below(sparsities.size())], patterns[random.below(patterns.size())],
          random.next()};
}

}  // namespace labbench::test
