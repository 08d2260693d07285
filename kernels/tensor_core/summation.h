#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/matrix/arithmetic.h"
#include "kernels/tensor_core/block_model.h"

namespace labbench::kernels::tensor_core {

// Fast is one chain for a whole split. Promoted starts a new one every kPromotionDepth products.
enum class Accumulation : std::uint8_t { promoted, fast };
// How the splits are added. Paired is cuBLASLt's custom option 1, on Ada only.
enum class Combination : std::uint8_t { in_order, paired };

// The choices of cuBLASLt that change bits. The shape does not tell them.
struct Algorithm {
  static constexpr std::size_t kMostSplits = 65536;

  Accumulation accumulation = Accumulation::promoted;
  std::size_t splits = 1;
  Combination combination = Combination::in_order;
};

// The order in which a GEMM adds along K, which is the same for all of its outputs.
//
// Tiles of K extend a chain, on the tensor core. In fp32, chains then add up to a split, one or two
// splits to a group, and the groups to the total. No sum is ever -0, so each may start from +0 and
// an empty one may be left out.
class Summation {
 public:
  static constexpr std::size_t kLevels = 4;
  static constexpr std::size_t kWidestTile = 128;

  // Throws std::invalid_argument if the GPU has no such algorithm.
  Summation(Generation generation, const Algorithm& algorithm, std::size_t depth);

  // Computes room.size() / kLevels sums side by side, and returns them as a part of `room`.
  // extend(tile, chains) must take each chain through that range of k.
  template <class Extend>
  std::span<const float> run(std::span<float> room, const Extend& extend) const {
    const std::size_t count = room.size() / kLevels;
    std::ranges::fill(room, 0.F);
    for (const Step& step : steps_) {
      extend(step.tile, room.first(count));
      for (std::size_t level = 0; level < step.levels_ended; ++level) {
        float* const ended = &room[level * count];
        for (std::size_t at = 0; at < count; ++at) ended[count + at] += ended[at];
        std::fill_n(ended, count, 0.F);
      }
    }
    return room.last(count);
  }

 private:
  struct Step {
    Range tile;
    std::size_t levels_ended = 0;  // a chain, also its split, also its group
  };

  std::vector<Step> steps_;
};

}  // namespace labbench::kernels::tensor_core
