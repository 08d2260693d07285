// A block of X is packed to stay in L2. The weights stream past it once, a panel's piece at a
// time: each piece is widened to fp32 in L1 if need be, and meets every strip of the block there.

#include <algorithm>
#include <vector>

#include "kernels/cpu/cpu_kernels.h"
#include "kernels/cpu/packed_weights.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/matrix/arithmetic.h"

namespace labbench::kernels {
namespace {

std::size_t strip_width(const Routines& routines) { return routines.wide_vectors * routines.lanes; }

constexpr std::size_t kLineFloats = 16;

// With so few rows for a thread, fetching and packing X is a good part of its work.
constexpr bool is_short(std::size_t rows) { return rows < 400; }

// Threads that share rows each read the same weights; threads that share columns each pack the
// same X. Returns how many ways to cut the columns so that the slowest thread is done soonest.
std::size_t choose_column_parts(std::size_t threads, std::size_t panels, std::size_t strips) {
  // In tiles: packing a strip costs about four, and reading a panel about two.
  const auto cost = [&](std::size_t parts) {
    return (ceil_div(panels, threads / parts) + 4.0) * (ceil_div(strips, parts) + 2.0);
  };
  std::size_t best = 1;
  for (std::size_t parts = 2; parts <= threads; ++parts) {
    if (cost(parts) < cost(best)) best = parts;
  }
  return best;
}

class WideGemm final : public Gemm {
 public:
  WideGemm(MatrixView weights, Format format, const Setup& setup)
      : routines_(routines_for(setup.isa)),
        batch_(setup.batch),
        width_(strip_width(routines_)),
        weights_(weights, format,
                 {.lanes = routines_.lanes,
                  .panel_rows = kWideRows,
                  .sections = ceil_div(weights.columns, setup.caches.l1_bytes / 64),
                  .dealt = false}),
        block_depth_(weights_.section_depth()),
        strips_(ceil_div(batch_, width_)),
        column_parts_(choose_column_parts(setup.threads, weights_.panels(), strips_)),
        block_strips_(even_piece(
            ceil_div(strips_, column_parts_),
            std::max<std::size_t>(1, setup.caches.l2_bytes /
                                         (is_short(weights.rows / setup.threads) ? 4 : 2) /
                                         (block_depth_ * width_ * 4)))),
        reads_in_place_(batch_ <= width_ ||
                        (is_short(weights.rows / setup.threads) &&
                         batch_ * weights.columns * sizeof(float) <= setup.caches.l2_bytes / 2)),
        pool_(ThreadPool::shared(setup.threads)) {
    for (std::size_t thread = 0; thread < setup.threads; ++thread) {
      scratch_.emplace_back(block_size() + weights_.piece_codes());
    }
  }

  void run(const float* x, float* y) override {
    const std::size_t row_parts = pool_->size() / column_parts_;
    pool_->run([&](std::size_t thread) {
      if (thread >= row_parts * column_parts_) return;
      const Range panels = share(weights_.panels(), row_parts, thread / column_parts_);
      const Range strips = share(strips_, column_parts_, thread % column_parts_);
      if (panels.begin == panels.end) return;
      for (std::size_t strip = strips.begin; strip < strips.end; strip += block_strips_) {
        const std::size_t left = strip * width_;
        const std::size_t right =
            std::min(std::min(strip + block_strips_, strips.end) * width_, batch_);
        for (std::size_t k = 0; k < weights_.depth(); k += block_depth_) {
          const bool is_last = k + block_depth_ >= weights_.depth();
          const float* const next = !is_last         ? x + (k + block_depth_) * batch_ + left
                                    : right < batch_ ? x + right
                                                     : nullptr;
          multiply_block(x + k * batch_ + left, next, y + left, right - left, k, panels,
                         scratch_[thread].data());
        }
      }
    });
  }

  [[nodiscard]] Footprint footprint() const override { return weights_.footprint(); }

 private:
  [[nodiscard]] std::size_t block_size() const { return block_strips_ * block_depth_ * width_; }

  void multiply_block(const float* x, const float* next_x, float* y, std::size_t columns,
                      std::size_t k, Range panels, float* scratch) const {
    const std::size_t depth = std::min(block_depth_, weights_.depth() - k);
    const bool packs = !reads_in_place_ || columns % routines_.lanes != 0;
    for (std::size_t left = 0; packs && left < columns; left += width_) {
      routines_.copy_block(x + left, batch_, scratch + left * depth, width_, depth,
                           std::min(width_, columns - left));
    }
    // The block's last panels each fetch a share of the next one.
    const std::size_t lines = ceil_div(width_, kLineFloats);
    float* const widened = scratch + block_size();
    const Format format = weights_.format();
    const std::size_t piece_bytes = weights_.piece_codes() * bytes_of(format);
    for (std::size_t panel = panels.begin; panel < panels.end; ++panel) {
      const std::byte* piece = weights_.piece(k / block_depth_, panel);
      if (format != Format::fp32) {
        routines_.widen[static_cast<std::size_t>(format)](piece, widened, weights_.piece_codes());
      }
      const std::size_t top = panel * kWideRows;
      const std::size_t later = panels.end - 1 - panel;
      routines_.wide({
          .weights = format == Format::fp32 ? reinterpret_cast<const float*>(piece) : widened,
          .strips = packs ? scratch : x,
          .x_stride = packs ? width_ : batch_,
          .strip_stride = packs ? width_ * depth : width_,
          .y = y + top * batch_,
          .y_stride = batch_,
          .rows = std::min(kWideRows, weights_.rows() - top),
          .columns = columns,
          .depth = depth,
          .first = k == 0,
          .scales = k + depth == weights_.depth() ? weights_.scales(panel) : nullptr,
          .upcoming = {piece + piece_bytes, piece_bytes},
          .upcoming_x = next_x == nullptr || later >= kWideUnroll * lines
                            ? nullptr
                            : next_x + later / lines * batch_ + later % lines * kLineFloats,
      });
    }
  }

  const Routines& routines_;
  std::size_t batch_;
  std::size_t width_;
  PackedWeights weights_;
  std::size_t block_depth_;
  std::size_t strips_;
  std::size_t column_parts_;
  std::size_t block_strips_;
  bool reads_in_place_;
  std::vector<Buffer<float>> scratch_;  // for each thread: a block of X, then a widened piece
  std::shared_ptr<ThreadPool> pool_;
};

}  // namespace

std::unique_ptr<Gemm> prepare_dense_gemm(MatrixView weights, Format format, const Setup& setup) {
  // In multiply-adds of vectors. A wide tile that is one vector wide waits on its own chains, and a
  // skinny one has to be transposed, and leaves L1 more often.
  const Routines& routines = routines_for(setup.isa);
  const auto depth = static_cast<double>(weights.columns);
  const std::size_t vectors = ceil_div(setup.batch, routines.lanes);
  const double wide =
      static_cast<double>(round_up(weights.rows, kWideRows)) * depth *
      (static_cast<double>(vectors) + (vectors % routines.wide_vectors == 1 ? 0.5 : 0));
  const double skinny = static_cast<double>(ceil_div(weights.rows, routines.lanes) * setup.batch) *
                        (1.04 * depth + 16);
  return (wide < skinny ? prepare_wide_gemm : prepare_skinny_gemm)(weights, format, setup);
}

std::unique_ptr<Gemm> prepare_wide_gemm(MatrixView weights, Format format, const Setup& setup) {
  return std::make_unique<WideGemm>(weights, format, setup);
}

}  // namespace labbench::kernels
