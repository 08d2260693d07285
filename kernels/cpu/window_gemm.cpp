// A slice has one row in each lane: neighbours, which suits a banded matrix, or rows of about equal
// length. The window of X always starts at the vector that holds the slice's lowest unused column,
// so rows wait only for one that has fallen a whole window behind. With 2:4 weights, a window of
// one vector leaves no lane idle.

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "kernels/cpu/sparse_layouts.h"
#include "kernels/cpu/strip_gemm.h"
#include "kernels/matrix/transpose.h"

namespace labbench::kernels {
namespace {

constexpr std::size_t kMostLanes = 16;
// Rows are sorted only among so many, so that threads seldom write to one cache line.
constexpr std::size_t kSortedRows = 256;

std::vector<std::uint32_t> rows_in_order(const Csr& weights, bool sorted) {
  std::vector<std::uint32_t> rows(weights.rows());
  std::iota(rows.begin(), rows.end(), 0);
  for (std::size_t top = 0; sorted && top < rows.size(); top += kSortedRows) {
    std::ranges::stable_sort(std::span(rows).subspan(top, std::min(kSortedRows, rows.size() - top)),
                             std::greater(),
                             [&](std::uint32_t row) { return weights.length(row); });
  }
  return rows;
}

std::span<const std::uint32_t> slice_of(std::span<const std::uint32_t> rows, std::size_t lanes,
                                        std::size_t slice) {
  return rows.subspan(slice * lanes, std::min(lanes, rows.size() - slice * lanes));
}

// Calls step(first column of the window), and then take(lane, non-zero) for the lanes that advance.
template <class Step, class Take>
void walk_slice(const Csr& weights, std::span<const std::uint32_t> rows, std::size_t lanes,
                std::size_t vectors, const Step& step, const Take& take) {
  constexpr std::uint32_t kEnded = std::numeric_limits<std::uint32_t>::max();
  std::array<Range, kMostLanes> rest{};
  std::array<std::uint32_t, kMostLanes> next{};
  const auto look = [&](std::size_t lane) {
    next[lane] = rest[lane].begin < rest[lane].end ? weights.columns[rest[lane].begin] : kEnded;
  };
  for (std::size_t lane = 0; lane < kMostLanes; ++lane) {
    if (lane < rows.size())
      rest[lane] = {weights.row_start[rows[lane]], weights.row_start[rows[lane] + 1]};
    look(lane);
  }
  for (std::uint32_t least = 0; (least = std::ranges::min(next)) != kEnded;) {
    const std::size_t first = least / lanes * lanes;
    step(first);
    for (std::size_t lane = 0; lane < rows.size(); ++lane) {
      if (next[lane] >= first + vectors * lanes) continue;
      take(lane, rest[lane].begin++);
      look(lane);
    }
  }
}

class WindowGemm final : public Gemm {
 public:
  WindowGemm(const SparseWeights& weights, std::size_t vectors, bool sorted, const Setup& setup)
      : routine_(routines_for(setup.isa).window_for(weights.format, vectors, setup.batch)),
        lanes_(routines_for(setup.isa).lanes),
        value_bytes_(bytes_of(weights.format)),
        depth_(weights.csr.depth),
        batch_(setup.batch),
        // An odd number of cache lines, so that the columns' windows fall into different sets.
        x_stride_(round_up(depth_ + vectors * lanes_, 32) + 16),
        nonzeros_(weights.csr.nonzeros()),
        is_plain_(!sorted && batch_ == 1 && weights.scales.empty()),
        rows_(rows_in_order(weights.csr, sorted)),
        // Only what is used takes memory.
        places_(most_steps(weights.csr) * lanes_),
        values_(places_.size() * value_bytes_),
        pool_(ThreadPool::shared(setup.threads)) {
    const std::size_t slices = ceil_div(rows_.size(), lanes_);
    for (std::size_t slice = 0; slice < slices; ++slice) {
      walk_slice(
          weights.csr, slice_of(rows_, lanes_, slice), lanes_, vectors,
          [&](std::size_t first) {
            windows_.push_back(static_cast<std::uint16_t>(first / lanes_));
          },
          [&](std::size_t lane, std::size_t at) {
            const std::size_t to = (windows_.size() - 1) * lanes_ + lane;
            places_[to] =
                static_cast<std::uint8_t>(weights.csr.columns[at] - windows_.back() * lanes_);
            weights.put(at, values_.data(), to);
          });
      first_step_.push_back(windows_.size());
    }
    for (std::size_t at = 0; at < weights.scales.size(); ++at)
      scales_.push_back(weights.scales[rows_[at]] * kE4m3Shortfall);
    shares_ = balanced_shares(slices, setup.threads,
                              [&](std::size_t slice) { return first_step_[slice] + 8ULL * slice; });
    for (std::size_t thread = 0; thread < setup.threads; ++thread)
      transposed_.emplace_back(batch_ * x_stride_);
  }

  void run(const float* x, float* y) override {
    pool_->run([&](std::size_t thread) {
      float* const own_x = transposed_[thread].data();
      if (batch_ == 1) {
        std::copy_n(x, depth_, own_x);
      } else {
        transpose(x, batch_, own_x, x_stride_, depth_, batch_);
      }
      alignas(64) std::array<float, kMostWindowColumns * kMostLanes> sums;
      for (std::size_t slice = shares_[thread].begin; slice < shares_[thread].end; ++slice) {
        const std::size_t first = first_step_[slice];
        const bool writes_y = is_plain_ && (slice + 1) * lanes_ <= rows_.size();
        routine_({windows_.data() + first, places_.data() + first * lanes_,
                  values_.data() + first * lanes_ * value_bytes_, first_step_[slice + 1] - first,
                  own_x, x_stride_, writes_y ? y + slice * lanes_ : sums.data()});
        if (!writes_y) write_slice(slice, sums.data(), y);
      }
    });
  }

  [[nodiscard]] Footprint footprint() const override {
    return {nonzeros_, windows_.size() * (sizeof(std::uint16_t) + lanes_ * (1 + value_bytes_)) +
                           ((is_plain_ ? 0 : rows_.size()) + scales_.size()) * 4 +
                           first_step_.size() * sizeof(std::size_t)};
  }

 private:
  // Every step takes a non-zero, and a window takes no more steps than it has columns.
  [[nodiscard]] std::size_t most_steps(const Csr& weights) const {
    return static_cast<std::size_t>(std::min<std::uint64_t>(
        weights.nonzeros(), std::uint64_t{ceil_div(weights.rows(), lanes_)} * weights.depth));
  }

  void write_slice(std::size_t slice, const float* sums, float* y) const {
    const std::span<const std::uint32_t> rows = slice_of(rows_, lanes_, slice);
    const float* const scales = scales_.empty() ? nullptr : &scales_[slice * lanes_];
    for (std::size_t column = 0; column < batch_; ++column, sums += lanes_) {
      for (std::size_t lane = 0; lane < rows.size(); ++lane) {
        y[rows[lane] * batch_ + column] =
            scales == nullptr ? sums[lane] : sums[lane] * scales[lane];
      }
    }
  }

  WindowRoutine routine_;
  std::size_t lanes_;
  std::size_t value_bytes_;
  std::size_t depth_;
  std::size_t batch_;
  std::size_t x_stride_;
  std::size_t nonzeros_;
  bool is_plain_;                    // a slice's sums are a stretch of Y
  std::vector<std::uint32_t> rows_;  // by slice and lane
  std::vector<float> scales_;        // likewise
  std::vector<std::size_t> first_step_{0};
  std::vector<std::uint16_t> windows_;
  Buffer<std::uint8_t> places_;
  Buffer<std::byte> values_;
  std::vector<Range> shares_;
  std::vector<Buffer<float>> transposed_;
  std::shared_ptr<ThreadPool> pool_;
};

// From a sample of the slices, scaled by their non-zeros.
double estimate_steps(const Csr& weights, std::span<const std::uint32_t> rows, std::size_t lanes,
                      std::size_t vectors) {
  constexpr std::size_t kSampledSlices = 24;
  const std::size_t slices = ceil_div(rows.size(), lanes);
  double steps = 1;
  double taken = 1;
  // An odd stride meets every place within the sorted runs.
  for (std::size_t slice = 0; slice < slices; slice += slices / kSampledSlices | 1) {
    walk_slice(
        weights, slice_of(rows, lanes, slice), lanes, vectors, [&](std::size_t) { ++steps; },
        [&](std::size_t, std::size_t) { ++taken; });
  }
  return steps / taken * static_cast<double>(weights.nonzeros());
}

}  // namespace

void offer_windows(const SparseWeights& weights, const Setup& setup, std::vector<Offer>& offers) {
  const std::size_t lanes = routines_for(setup.isa).lanes;
  if (setup.batch > kMostWindowColumns || lanes == 1 ||
      weights.csr.depth / lanes > std::numeric_limits<std::uint16_t>::max())
    return;
  const auto batch = static_cast<double>(setup.batch);
  for (const bool sorted : {false, true}) {
    const std::vector<std::uint32_t> rows = rows_in_order(weights.csr, sorted);
    const double copying =
        static_cast<double>(rows.size()) * (sorted || batch > 1 ? 0.7 + batch : 0.7) +
        static_cast<double>(weights.csr.depth) * (batch > 1 ? batch : 0.1);
    for (std::size_t vectors = 1; vectors <= kMostWindowVectors; vectors *= 2) {
      const double steps = estimate_steps(weights.csr, rows, lanes, vectors);
      // AVX-512 permutes two vectors at once.
      const double a_column =
          static_cast<double>(vectors) * (setup.isa == Isa::avx512 ? 0.55 : 1.25) + 0.3;
      offers.push_back({"windows of " + std::to_string(vectors) + (sorted ? ", sorted" : ""),
                        steps * std::max(4.0, 2 + batch * a_column) + copying,
                        steps * static_cast<double>(2 + lanes * (1 + bytes_of(weights.format))),
                        [&weights, &setup, vectors, sorted] {
                          return std::make_unique<WindowGemm>(weights, vectors, sorted, setup);
                        }});
    }
  }
}

}  // namespace labbench::kernels
