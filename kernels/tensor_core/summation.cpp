#include "kernels/tensor_core/summation.h"

#include <stdexcept>
#include <string>

#include "kernels/matrix/formats.h"

namespace labbench::kernels::tensor_core {
namespace {

using Indices = std::vector<std::size_t>;

std::vector<Indices> groups_of_splits(const Algorithm& algorithm) {
  const std::size_t count = algorithm.splits;
  std::vector<Indices> groups;
  if (algorithm.combination == Combination::in_order || count == 1) {
    for (std::size_t split = 0; split < count; ++split) groups.push_back({split});
    return groups;
  }
  const std::size_t half = ceil_div(count, 2);
  groups.push_back({count - 1});
  for (std::size_t split = 0; split < half; ++split) {
    groups.push_back({split});
    if (split + half < count - 1) groups.back().push_back(split + half);
  }
  return groups;
}

}  // namespace

Summation::Summation(Generation generation, const Algorithm& algorithm, std::size_t depth) {
  if (algorithm.splits < 1 || algorithm.splits > Algorithm::kMostSplits) {
    throw std::invalid_argument("splits must be from 1 to " +
                                std::to_string(Algorithm::kMostSplits));
  }
  // Ada deals narrow tiles out in turn; the others give each split a run of neighbours.
  const bool dealt = generation == Generation::ada;
  if (algorithm.combination == Combination::paired && !dealt) {
    throw std::invalid_argument("only Ada GPUs combine splits in pairs; combine them in order");
  }
  const std::size_t width = dealt ? kWidestTile / 2 : kWidestTile;
  const std::size_t tiles = ceil_div(depth, width);
  const std::size_t tiles_a_split = ceil_div(tiles, algorithm.splits);
  const auto end_level = [&](std::size_t level, std::size_t first_step) {
    if (steps_.size() > first_step) steps_.back().levels_ended = level;
  };
  for (const Indices& group : groups_of_splits(algorithm)) {
    const std::size_t group_start = steps_.size();
    for (const std::size_t split : group) {
      const std::size_t split_start = steps_.size();
      for (std::size_t turn = 0; turn < tiles_a_split; ++turn) {
        const std::size_t tile =
            dealt ? turn * algorithm.splits + split : split * tiles_a_split + turn;
        if (tile >= tiles) break;
        const bool promotes = algorithm.accumulation == Accumulation::promoted &&
                              (turn + 1) * width % kPromotionDepth == 0;
        steps_.push_back({{tile * width, std::min(depth, (tile + 1) * width)}, promotes ? 1U : 0U});
      }
      end_level(2, split_start);
    }
    end_level(3, group_start);
  }
}

}  // namespace labbench::kernels::tensor_core
