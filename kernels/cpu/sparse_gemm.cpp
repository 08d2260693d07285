// Each band of W is cut along k into blocks whose part of the strip stays in L1. Within a block
// the rows are sorted by their number of non-zeros, so that the inner loop's exit is predicted,
// and rows that advance in step need almost no padding. A row's own order never changes.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/cpu/cpu_kernels.h"
#include "kernels/cpu/strip_gemm.h"

namespace labbench::kernels {
namespace {

constexpr std::size_t kMostBlockDepth = 65535;
// The inner loop reads the headers of the next groups, to prefetch their sums.
constexpr std::size_t kSpareHeaderWords = 64;

std::size_t choose_block_depth(const Csr& weights, std::size_t depth, std::size_t strip_width,
                               const CacheSizes& caches) {
  // The rest of L1 is for the sums and weights that stream through.
  const std::size_t in_l1 = caches.l1_bytes * 7 / 8 / (strip_width * sizeof(float));
  // A row's sums are loaded and stored once a block. With only a few non-zeros between, that
  // costs more than reading the strip from L2.
  const double nonzeros_in_l1 = static_cast<double>(weights.nonzeros()) /
                                static_cast<double>(weights.rows()) / static_cast<double>(depth) *
                                static_cast<double>(in_l1);
  const std::size_t in_l2 = caches.l2_bytes / 4 / (strip_width * sizeof(float));
  const std::size_t limit = nonzeros_in_l1 >= 3 ? in_l1 : in_l2;
  return even_piece(depth, std::clamp<std::size_t>(limit, 1, kMostBlockDepth));
}

class SparseGemm final : public StripGemm {
 public:
  SparseGemm(const Csr& weights, std::size_t depth, const Setup& setup)
      : StripGemm(weights, depth, setup), nonzeros_(weights.nonzeros()) {
    const std::size_t block_depth =
        choose_block_depth(weights, depth, strip_routines().width, setup.caches);
    // Sorted rows pad a block by less than one longest row for each other row of a group.
    const std::size_t padding = bands().size() * depth * (strip_routines().group_rows - 1);
    columns_ = Buffer<std::uint16_t>(nonzeros_ + padding);
    values_ = Buffer<float>(nonzeros_ + padding);
    for (const Range rows : bands()) {
      first_block_.push_back(blocks_.size());
      add_band(weights, rows, depth, block_depth);
    }
    first_block_.push_back(blocks_.size());
    headers_.resize(headers_.size() + kSpareHeaderWords);
  }

  [[nodiscard]] Footprint footprint() const override {
    return {nonzeros_, entries_ * (sizeof(float) + sizeof(std::uint16_t)) +
                           (headers_.size() - kSpareHeaderWords) * sizeof(std::uint16_t)};
  }

 private:
  struct Block {
    std::size_t k;
    std::size_t groups;
    std::size_t first_header;
    std::size_t first_entry;
  };

  // The non-zeros that one row has in one block.
  struct Stretch {
    std::size_t start;
    std::uint16_t length;
    std::uint16_t row;
  };

  void add_band(const Csr& weights, Range rows, std::size_t depth, std::size_t block_depth) {
    std::vector<std::vector<Stretch>> by_block(ceil_div(depth, block_depth));
    const std::uint32_t* const columns = weights.columns.data();
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const std::size_t end = weights.row_start[row + 1];
      for (std::size_t at = weights.row_start[row]; at < end;) {
        const std::size_t start = at;
        const std::size_t block = columns[at] / block_depth;
        while (at < end && columns[at] < (block + 1) * block_depth) ++at;
        by_block[block].push_back({start, static_cast<std::uint16_t>(at - start),
                                   static_cast<std::uint16_t>(row - rows.begin)});
      }
    }
    for (std::size_t block = 0; block < by_block.size(); ++block) {
      if (by_block[block].empty()) continue;
      std::ranges::stable_sort(by_block[block], std::greater(), &Stretch::length);
      add_block(weights, block * block_depth, by_block[block],
                static_cast<std::uint16_t>(rows.end - rows.begin));
    }
  }

  void add_block(const Csr& weights, std::size_t k, std::vector<Stretch>& stretches,
                 std::uint16_t spare_row) {
    const std::size_t group_rows = strip_routines().group_rows;
    stretches.resize(round_up(stretches.size(), group_rows), {0, 0, spare_row});
    blocks_.push_back({k, stretches.size() / group_rows, headers_.size(), entries_});
    for (std::size_t first = 0; first < stretches.size(); first += group_rows) {
      headers_.push_back(stretches[first].length);
      for (std::size_t member = 0; member < group_rows; ++member) {
        const Stretch stretch = stretches[first + member];
        headers_.push_back(stretch.row);
        for (std::size_t step = 0; step < stretch.length; ++step) {
          const std::size_t to = entries_ + step * group_rows + member;
          columns_[to] = static_cast<std::uint16_t>(weights.columns[stretch.start + step] - k);
          values_[to] = weights.values[stretch.start + step];
        }
      }
      entries_ += stretches[first].length * group_rows;
    }
  }

  void multiply(std::size_t band, const float* strip, float* sums) const override {
    const StripRoutines& routines = strip_routines();
    std::fill_n(sums, (bands()[band].end - bands()[band].begin) * routines.width, 0.F);
    for (std::size_t at = first_block_[band]; at < first_block_[band + 1]; ++at) {
      const Block& block = blocks_[at];
      routines.sparse({.headers = &headers_[block.first_header],
                       .groups = block.groups,
                       .columns = &columns_[block.first_entry],
                       .values = &values_[block.first_entry],
                       .strip = strip + block.k * routines.width,
                       .sums = sums});
    }
  }

  std::size_t nonzeros_;
  std::size_t entries_ = 0;  // non-zeros and padding
  std::vector<std::size_t> first_block_;
  std::vector<Block> blocks_;
  std::vector<std::uint16_t> headers_;
  Buffer<std::uint16_t> columns_;
  Buffer<float> values_;
};

}  // namespace

std::unique_ptr<Gemm> prepare_sparse_gemm(MatrixView weights, const Setup& setup) {
  return std::make_unique<SparseGemm>(Csr(weights), weights.columns, setup);
}

}  // namespace labbench::kernels
