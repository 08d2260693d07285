#include "kernels/cpu/strip_gemm.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace labbench::kernels {
namespace {

// Row numbers within a band are 16 bits wide.
constexpr std::size_t kMostBandRows = 32768;

// Cuts the rows into `parts` of equal work, and each part into equally many bands.
std::vector<Range> cut_bands(const Csr& weights, std::size_t parts, std::size_t most_rows) {
  // Writing a row out costs about as much as four non-zeros.
  const std::vector<Range> shares = balanced_shares(
      weights.rows(), parts, [&](std::size_t row) { return weights.row_start[row] + 4ULL * row; });
  std::size_t tallest = 1;
  for (const Range rows : shares) tallest = std::max(tallest, rows.end - rows.begin);
  const std::size_t cuts = ceil_div(tallest, most_rows);
  std::vector<Range> bands;
  for (const Range rows : shares) {
    for (std::size_t cut = 0; cut < cuts; ++cut) {
      const Range band = share(rows.end - rows.begin, cuts, cut);
      bands.push_back({rows.begin + band.begin, rows.begin + band.end});
    }
  }
  return bands;
}

}  // namespace

StripGemm::StripGemm(const Csr& weights, const StripRoutines& strip, const Setup& setup)
    : routines_(routines_for(setup.isa)),
      depth_(weights.depth),
      batch_(setup.batch),
      strip_(strip),
      strips_(ceil_div(batch_, strip_.width)),
      pool_(ThreadPool::shared(setup.threads)) {
  const std::size_t most_rows = std::clamp<std::size_t>(
      setup.caches.l2_bytes / 4 / (strip_.width * sizeof(float)), 1, kMostBandRows);
  const std::size_t parts = setup.threads / std::gcd(setup.threads, strips_);
  bands_ = cut_bands(weights, parts, most_rows);
  // Packing pays only if a row of X is then used several times.
  packs_ = batch_ != strip_.width && weights.nonzeros() / parts / depth_ >= 8;
  for (std::size_t thread = 0; thread < setup.threads; ++thread) {
    scratch_.push_back(
        {Buffer<float>(packs_ || batch_ % strip_.width != 0 ? depth_ * strip_.width : 0),
         Buffer<float>(std::min(most_rows, weights.rows()) * strip_.width)});
  }
}

void StripGemm::run(const float* x, float* y) {
  const std::size_t width = strip_.width;
  pool_->run([&](std::size_t thread) {
    const Scratch& scratch = scratch_[thread];
    const Range tasks = share(strips_ * bands_.size(), pool_->size(), thread);
    for (std::size_t task = tasks.begin; task < tasks.end; ++task) {
      const std::size_t band = task % bands_.size();
      const std::size_t left = task / bands_.size() * width;
      const std::size_t columns = std::min(width, batch_ - left);
      float* const to = y + bands_[band].begin * batch_ + left;
      StripOperands strip{x + left, batch_, to, batch_};
      if (packs_ || columns < width) {
        if (task == tasks.begin || band == 0)
          routines_.copy_block(strip.x, batch_, scratch.strip.data(), width, depth_, columns);
        strip.x = scratch.strip.data();
        strip.x_stride = width;
      }
      if (columns < width) {
        strip.y = scratch.sums.data();
        strip.y_stride = width;
      }
      multiply(band, strip, scratch.sums.data());
      if (columns < width)
        routines_.copy_block(strip.y, width, to, batch_, bands_[band].end - bands_[band].begin,
                             columns);
    }
  });
}

}  // namespace labbench::kernels
