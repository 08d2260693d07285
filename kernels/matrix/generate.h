#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace labbench::kernels {

// Where the zeros of a generated matrix lie.
struct Pattern {
  enum class Kind {
    random,  // single elements
    n_of_m,  // `first` of each `second` neighbours in a row are kept; this fixes the sparsity
    block,   // blocks of `first` rows by `second` columns
    rows,    // whole rows
  };
  Kind kind = Kind::random;
  std::size_t first = 1;
  std::size_t second = 1;

  bool operator==(const Pattern&) const = default;
};

struct WeightRecipe {
  std::size_t rows = 0;
  std::size_t columns = 0;
  double sparsity = 0;
  Pattern pattern;
  std::uint64_t seed = 1;

  bool operator==(const WeightRecipe&) const = default;
};

// Fills `out` (rows x columns) with values uniform on [-1, 1], none of them zero, and then zeroes
// the share `sparsity` of the pattern's units, to the nearest unit. Returns the non-zeros left.
std::uint64_t generate_weights(const WeightRecipe& recipe, std::span<float> out);

// Fills `out` with the activations of call number `call`: uniform on [-1, 1], with full mantissas.
void generate_activations(std::uint64_t seed, std::uint64_t call, std::span<float> out);

}  // namespace labbench::kernels
