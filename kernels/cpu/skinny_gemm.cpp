// A vector holds neighbouring rows of W, so every lane works at any batch, and the weights are
// read once, in a few long streams. X is used where it lies.

#include <algorithm>
#include <vector>

#include "kernels/cpu/cpu_kernels.h"
#include "kernels/cpu/packed_weights.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/matrix/arithmetic.h"

namespace labbench::kernels {
namespace {

constexpr std::size_t kOneTileBytesAhead = 2048;

class SkinnyGemm final : public Gemm {
 public:
  SkinnyGemm(MatrixView weights, Format format, const Setup& setup)
      : routines_(routines_for(setup.isa)),
        batch_(setup.batch),
        panel_rows_(kGroupVectors * routines_.lanes),
        one_tile_(batch_ <= routines_.skinny_columns),
        // Several tiles come back to the same weights, which must then stay in L1.
        stretch_depth_(round_up(
            one_tile_ ? weights.columns
                      : even_piece(weights.columns,
                                   setup.caches.l1_bytes / 4 / (panel_rows_ * sizeof(float))),
            kSkinnyStreams)),
        weights_(weights, format,
                 {.lanes = routines_.lanes,
                  .panel_rows = panel_rows_,
                  .sections = kSkinnyStreams,
                  .dealt = true}),
        pool_(ThreadPool::shared(setup.threads)) {
    for (std::size_t thread = 0; thread < setup.threads; ++thread) {
      scratch_.emplace_back((batch_ + (one_tile_ ? 0 : stretch_depth_)) * panel_rows_);
    }
  }

  void run(const float* x, float* y) override {
    pool_->run([&](std::size_t thread) {
      float* const sums = scratch_[thread].data();
      const Range panels = share(weights_.panels(), pool_->size(), thread);
      for (std::size_t panel = panels.begin; panel < panels.end; ++panel) {
        multiply_panel(panel, x, sums, sums + batch_ * panel_rows_);
        routines_.write_panel(sums, weights_.scales(panel), y + panel * panel_rows_ * batch_,
                              rows_of(panel), batch_);
      }
    });
  }

  [[nodiscard]] Footprint footprint() const override { return weights_.footprint(); }

 private:
  void multiply_panel(std::size_t panel, const float* x, float* sums, float* widened) const {
    const Format format = weights_.format();
    const bool widen_first = !one_tile_ && format != Format::fp32;
    const std::byte* codes = weights_.piece(0, panel);
    for (std::size_t k = 0; k < weights_.depth(); k += stretch_depth_) {
      const std::size_t depth = std::min(stretch_depth_, weights_.depth() - k);
      const std::size_t count = ceil_div(depth, kSkinnyStreams) * panel_rows_;
      const std::size_t bytes = count * bytes_of(format);
      // With one tile of fp32 the reads never pause, and the hardware prefetcher does better alone.
      const Upcoming upcoming{codes + (one_tile_ ? kOneTileBytesAhead : bytes),
                              one_tile_ && format == Format::fp32 ? 0 : bytes};
      SkinnyJob job{.weights = codes,
                    .stream_bytes = weights_.section_bytes(),
                    .x = x + k * batch_,
                    .sums = sums,
                    .rows = rows_of(panel),
                    .columns = batch_,
                    .depth = depth,
                    .first = k == 0,
                    .upcoming = upcoming,
                    .upcoming_stream_bytes = weights_.section_bytes()};
      if (widen_first) {
        for (std::size_t stream = 0; stream < kSkinnyStreams; ++stream) {
          routines_.widen[static_cast<std::size_t>(format)](codes + stream * job.stream_bytes,
                                                            widened + stream * count, count);
        }
        job.weights = reinterpret_cast<const std::byte*>(widened);
        job.stream_bytes = count * sizeof(float);
      }
      routines_.skinny[static_cast<std::size_t>(widen_first ? Format::fp32 : format)](job);
      codes += bytes;
    }
  }

  [[nodiscard]] std::size_t rows_of(std::size_t panel) const {
    return std::min(panel_rows_, weights_.rows() - panel * panel_rows_);
  }

  const Routines& routines_;
  std::size_t batch_;
  std::size_t panel_rows_;
  bool one_tile_;
  std::size_t stretch_depth_;
  PackedWeights weights_;
  std::vector<Buffer<float>> scratch_;  // for each thread: a panel's sums, then a widened stretch
  std::shared_ptr<ThreadPool> pool_;
};

}  // namespace

std::unique_ptr<Gemm> prepare_skinny_gemm(MatrixView weights, Format format, const Setup& setup) {
  return std::make_unique<SkinnyGemm>(weights, format, setup);
}

}  // namespace labbench::kernels
