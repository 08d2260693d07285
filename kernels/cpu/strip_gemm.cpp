#include "kernels/cpu/strip_gemm.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace labbench::kernels {
namespace {

// Row numbers within a band, the spare one too, are 16 bits wide.
constexpr std::size_t kMostBandRows = 32768;

// Cuts the rows into `parts` of equal work, and each part into equally many bands.
std::vector<Range> cut_bands(const Csr& weights, std::size_t parts, std::size_t most_rows) {
  // Writing a row out costs about as much as four non-zeros.
  const auto work_before = [&](std::size_t row) { return weights.row_start[row] + 4ULL * row; };
  std::vector<Range> shares;
  std::size_t tallest = 1;
  for (std::size_t part = 1, row = 0; part <= parts; ++part) {
    const std::size_t begin = row;
    while (work_before(row) * parts < work_before(weights.rows()) * part) ++row;
    shares.push_back({begin, row});
    tallest = std::max(tallest, row - begin);
  }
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

StripGemm::StripGemm(const Csr& weights, std::size_t depth, const Setup& setup)
    : routines_(routines_for(setup.isa)),
      depth_(depth),
      batch_(setup.batch),
      strip_(routines_.strip_for(even_piece(batch_, kMostStripVectors * routines_.lanes))),
      strips_(ceil_div(batch_, strip_.width)),
      pool_(ThreadPool::shared(setup.threads)) {
  const std::size_t most_rows = std::clamp<std::size_t>(
      setup.caches.l2_bytes / 4 / (strip_.width * sizeof(float)), 1, kMostBandRows);
  bands_ = cut_bands(weights, setup.threads / std::gcd(setup.threads, strips_), most_rows);
  for (std::size_t thread = 0; thread < setup.threads; ++thread) {
    scratch_.push_back({Buffer<float>(batch_ == strip_.width ? 0 : depth * strip_.width),
                        Buffer<float>((std::min(most_rows, weights.rows()) + 1) * strip_.width)});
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
      if (batch_ != width && (task == tasks.begin || band == 0)) {
        routines_.copy_block(x + left, batch_, scratch.strip.data(), width, depth_, columns);
      }
      multiply(band, batch_ == width ? x : scratch.strip.data(), scratch.sums.data());
      const std::size_t rows = bands_[band].end - bands_[band].begin;
      float* const to = y + bands_[band].begin * batch_ + left;
      if (batch_ == width) {
        std::copy_n(scratch.sums.data(), rows * width, to);
      } else {
        routines_.copy_block(scratch.sums.data(), width, to, batch_, rows, columns);
      }
    }
  });
}

}  // namespace labbench::kernels
