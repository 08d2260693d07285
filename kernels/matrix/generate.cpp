#include "kernels/matrix/generate.h"

#include <algorithm>
#include <bit>

#include "kernels/matrix/arithmetic.h"
#include "kernels/matrix/random.h"

namespace labbench::kernels {
namespace {

// Stored hashes depend on these numbers and on the order of every draw below.
enum Stream : std::uint64_t { kWeights, kZeros, kFirstActivations };

// Odd integers are symmetric about zero and never zero.
float to_uniform(std::uint64_t bits) {
  return static_cast<float>(static_cast<std::int32_t>(bits | 1)) * 0x1p-31F;
}

void fill_uniform(const Random& random, std::span<float> out) {
  const std::size_t pairs = out.size() / 2;
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    const std::uint64_t bits = random.at(pair);
    out[2 * pair] = to_uniform(bits);
    out[2 * pair + 1] = to_uniform(bits >> 32);
  }
  if (out.size() % 2 != 0) out.back() = to_uniform(random.at(pairs));
}

// Selection sampling: says yes to exactly `wanted` of `total` questions, every choice of them
// being equally likely.
struct Selection {
  std::uint64_t wanted;
  std::uint64_t total;

  bool take(Random& random) {
    const bool taken = random.below(total--) < wanted;
    wanted -= static_cast<std::uint64_t>(taken);
    return taken;
  }
};

Selection select_share(std::uint64_t units, double share) {
  return {(static_cast<std::uint64_t>(2 * share * static_cast<double>(units)) + 1) / 2, units};
}

// Without a branch, which would be mispredicted half the time.
void zero_selected(Selection zeros, Random& random, std::span<float> values) {
  for (float& value : values) {
    const std::uint32_t keep = static_cast<std::uint32_t>(zeros.take(random)) - 1;
    value = std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & keep);
  }
}

void zero_within_groups(const WeightRecipe& recipe, Random& random, std::span<float> out) {
  const std::size_t group = recipe.pattern.second;
  for (std::size_t row = 0; row < recipe.rows; ++row) {
    for (std::size_t column = 0; column < recipe.columns; column += group) {
      zero_selected(
          {group - recipe.pattern.first, group}, random,
          out.subspan(row * recipe.columns + column, std::min(group, recipe.columns - column)));
    }
  }
}

void zero_blocks(const WeightRecipe& recipe, std::size_t height, std::size_t width, Random& random,
                 std::span<float> out) {
  Selection zeros =
      select_share(std::uint64_t{ceil_div(recipe.rows, height)} * ceil_div(recipe.columns, width),
                   recipe.sparsity);
  for (std::size_t top = 0; top < recipe.rows; top += height) {
    for (std::size_t left = 0; left < recipe.columns; left += width) {
      if (!zeros.take(random)) continue;
      for (std::size_t row = top; row < std::min(top + height, recipe.rows); ++row) {
        std::fill_n(&out[row * recipe.columns + left], std::min(width, recipe.columns - left), 0.F);
      }
    }
  }
}

}  // namespace

std::uint64_t generate_weights(const WeightRecipe& recipe, std::span<float> out) {
  fill_uniform(Random(recipe.seed, kWeights), out);
  Random random(recipe.seed, kZeros);
  switch (recipe.pattern.kind) {
    case Pattern::Kind::random:
      if (recipe.sparsity > 0)
        zero_selected(select_share(out.size(), recipe.sparsity), random, out);
      break;
    case Pattern::Kind::n_of_m: zero_within_groups(recipe, random, out); break;
    case Pattern::Kind::block:
      zero_blocks(recipe, recipe.pattern.first, recipe.pattern.second, random, out);
      break;
    case Pattern::Kind::rows: zero_blocks(recipe, 1, recipe.columns, random, out); break;
  }
  return out.size() - static_cast<std::size_t>(std::ranges::count(out, 0.F));
}

void generate_activations(std::uint64_t seed, std::uint64_t call, std::span<float> out) {
  fill_uniform(Random(seed, kFirstActivations + call), out);
}

}  // namespace labbench::kernels
