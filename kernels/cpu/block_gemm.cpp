// Each band of W is cut along k into blocks whose part of the strip stays in L1. Within a block
// the rows are sorted by their number of non-zeros, so that the inner loop's exit is predicted,
// and rows that advance in step need almost no padding. A row's own order never changes.
//
// A band's first and last blocks hold all of its rows, so that the one can start from zero and the
// other can write to Y. A group that is not full repeats its last row.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kernels/cpu/sparse_layouts.h"
#include "kernels/cpu/strip_gemm.h"

namespace labbench::kernels {
namespace {

constexpr std::size_t kMostBlockDepth = 65535;
// The inner loop reads the headers of the next groups, to prefetch their sums.
constexpr std::size_t kSpareHeaderWords = 64;

// Rows whose non-zeros lie in the same columns. It is a single row, unless there are bundles.
using Bundle = std::array<std::uint32_t, kBundleRows>;

std::vector<Bundle> bundles_of(const Csr& weights, Range rows, bool are_wanted) {
  std::vector<Bundle> bundles;
  struct Filling {
    std::size_t bundle = 0;
    std::size_t members = 0;
  };
  std::unordered_map<std::string_view, Filling> open;  // by the bytes of the rows' columns
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    Filling alone;
    auto& [bundle, members] =
        are_wanted ? open[{reinterpret_cast<const char*>(weights.view().indices_of(row)),
                           weights.length(row) * sizeof(std::uint32_t)}]
                   : alone;
    if (members == 0) {
      bundle = bundles.size();
      bundles.emplace_back();
    }
    std::fill(bundles[bundle].begin() + members, bundles[bundle].end(), row);
    members = (members + 1) % kBundleRows;
  }
  return bundles;
}

struct Blocking {
  StripRoutines strip;
  bool bundles;
  std::size_t depth;
};

const float* e4m3_values() {
  static const auto kValues = [] {
    std::array<float, 256> values{};
    for (std::size_t code = 0; code < values.size(); ++code)
      values[code] = decode(Format::e4m3, static_cast<std::uint16_t>(code));
    return values;
  }();
  return kValues.data();
}

class BlockGemm final : public StripGemm {
 public:
  BlockGemm(const SparseWeights& weights, const Blocking& blocking, const Setup& setup)
      : StripGemm(weights.csr, blocking.strip, setup),
        blocking_(blocking),
        format_(weights.format),
        nonzeros_(weights.csr.nonzeros()),
        scales_(weights.scales) {
    // Only what is used takes memory. No row is padded or repeated beyond a whole group.
    columns_ = Buffer<std::uint16_t>(nonzeros_ * blocking.strip.group_rows);
    values_ = Buffer<std::byte>(columns_.size() * bytes_of(format_));
    std::vector<std::vector<Stretch>> by_block(ceil_div(weights.csr.depth, blocking.depth));
    for (const Range rows : bands()) {
      first_block_.push_back(blocks_.size());
      add_band(weights, rows, by_block);
    }
    first_block_.push_back(blocks_.size());
    headers_.resize(headers_.size() + kSpareHeaderWords);
  }

  [[nodiscard]] Footprint footprint() const override {
    return {nonzeros_,
            used_values_ * bytes_of(format_) +
                (used_columns_ + headers_.size() - kSpareHeaderWords) * sizeof(std::uint16_t) +
                scales_.size() * sizeof(float)};
  }

 private:
  struct Block {
    std::size_t k;
    std::size_t groups;
    std::size_t first_header;
    std::size_t first_column;
    std::size_t first_value;
  };

  // The non-zeros that a bundle has in one block.
  struct Stretch {
    std::uint32_t skipped;  // of each of its rows
    std::uint16_t length;
    std::uint16_t bundle;
  };

  // `by_block` is empty before and after.
  void add_band(const SparseWeights& weights, Range rows,
                std::vector<std::vector<Stretch>>& by_block) {
    const std::vector<Bundle> bundles = bundles_of(weights.csr, rows, blocking_.bundles);
    if (bundles.empty()) return;
    std::vector<std::size_t> used;
    for (std::size_t bundle = 0; bundle < bundles.size(); ++bundle) {
      const std::uint32_t* const columns = weights.csr.view().indices_of(bundles[bundle][0]);
      const std::size_t length = weights.csr.length(bundles[bundle][0]);
      for (std::uint32_t at = 0; at < length;) {
        const std::uint32_t start = at;
        const std::size_t block = columns[at] / blocking_.depth;
        while (at < length && columns[at] < (block + 1) * blocking_.depth) ++at;
        if (by_block[block].empty()) used.push_back(block);
        by_block[block].push_back(
            {start, static_cast<std::uint16_t>(at - start), static_cast<std::uint16_t>(bundle)});
      }
    }
    if (used.empty()) used.push_back(0);
    std::ranges::sort(used);
    for (const std::size_t block : used) {
      std::vector<Stretch>& stretches = by_block[block];
      if (block == used.front() || block == used.back()) add_missing(bundles.size(), stretches);
      std::ranges::stable_sort(stretches, std::greater(), &Stretch::length);
      add_block(weights, rows.begin, bundles, block * blocking_.depth, stretches);
      stretches.clear();
    }
  }

  static void add_missing(std::size_t bundles, std::vector<Stretch>& stretches) {
    const std::size_t present = stretches.size();
    for (std::size_t bundle = 0, at = 0; bundle < bundles; ++bundle) {
      if (at < present && stretches[at].bundle == bundle) {
        ++at;
      } else {
        stretches.push_back({0, 0, static_cast<std::uint16_t>(bundle)});
      }
    }
  }

  void add_block(const SparseWeights& weights, std::size_t top, const std::vector<Bundle>& bundles,
                 std::size_t k, const std::vector<Stretch>& stretches) {
    const std::size_t group_rows = strip_routines().group_rows;
    const std::size_t group_stretches = blocking_.bundles ? 1 : group_rows;
    blocks_.push_back({k, ceil_div(stretches.size(), group_stretches), headers_.size(),
                       used_columns_, used_values_});
    for (std::size_t first = 0; first < stretches.size(); first += group_stretches) {
      headers_.push_back(stretches[first].length);
      for (std::size_t member = 0; member < group_rows; ++member) {
        const std::size_t lane = member % group_stretches;
        const Stretch stretch = stretches[std::min(first + lane, stretches.size() - 1)];
        const std::size_t row = bundles[stretch.bundle][member - lane];
        headers_.push_back(static_cast<std::uint16_t>(row - top));
        const std::size_t start = weights.csr.row_start[row] + stretch.skipped;
        for (std::size_t step = 0; step < stretch.length; ++step) {
          columns_[used_columns_ + step * group_stretches + lane] =
              static_cast<std::uint16_t>(weights.csr.columns[start + step] - k);
          weights.put(start + step, values_.data(), used_values_ + step * group_rows + member);
        }
      }
      used_columns_ += stretches[first].length * group_stretches;
      used_values_ += stretches[first].length * group_rows;
    }
  }

  void multiply(std::size_t band, const StripOperands& strip, float* sums) const override {
    const StripRoutines& routines = strip_routines();
    for (std::size_t at = first_block_[band]; at < first_block_[band + 1]; ++at) {
      const Block& block = blocks_[at];
      const bool is_last = at + 1 == first_block_[band + 1];
      const float* const next_x =
          strip.x + blocks_[is_last ? first_block_[band] : at + 1].k * strip.x_stride;
      (format_ == Format::fp32 ? routines.fp32_block : routines.e4m3_block)(
          {.headers = &headers_[block.first_header],
           .groups = block.groups,
           .columns = columns_.data() + block.first_column,
           .values = values_.data() + block.first_value * bytes_of(format_),
           .code_values = code_values_,
           .earlier = at == first_block_[band] ? nullptr : sums,
           .scales = is_last && !scales_.empty() ? &scales_[bands()[band].begin] : nullptr,
           .strip = {strip.x + block.k * strip.x_stride, strip.x_stride, is_last ? strip.y : sums,
                     is_last ? strip.y_stride : routines.width},
           .upcoming = {reinterpret_cast<const std::byte*>(next_x),
                        strip.x_stride == routines.width
                            ? std::min(blocking_.depth * routines.width * sizeof(float),
                                       64 * block.groups * routines.group_rows)
                            : 0}});
    }
  }

  Blocking blocking_;
  Format format_;
  std::size_t nonzeros_;
  std::vector<float> scales_;
  const float* code_values_ = e4m3_values();
  std::size_t used_columns_ = 0;
  std::size_t used_values_ = 0;  // non-zeros and padding
  std::vector<std::size_t> first_block_;
  std::vector<Block> blocks_;
  std::vector<std::uint16_t> headers_;
  Buffer<std::uint16_t> columns_;
  Buffer<std::byte> values_;
};

// Of the rows that have any work. With bundles, these count for a whole bundle.
struct Workload {
  double rows = 0;
  double steps = 0;
};

Workload workload_of(const Csr& weights, bool bundles) {
  Workload work;
  constexpr std::size_t kTypicalBand = 256;
  for (std::size_t top = 0; top < weights.rows(); top += kTypicalBand) {
    for (const Bundle& bundle :
         bundles_of(weights, {top, std::min(weights.rows(), top + kTypicalBand)}, bundles)) {
      work.rows += weights.length(bundle[0]) > 0 ? 1 : 0;
      work.steps += static_cast<double>(weights.length(bundle[0]));
    }
  }
  return work;
}

// `level` is 1 or 2 for the cache that holds a block of the strip, or 3 for no blocking.
Offer offer_for(const SparseWeights& weights, const Setup& setup, const Workload& work,
                const StripRoutines& strip, bool bundles, int level) {
  const std::size_t row_bytes = strip.width * sizeof(float);
  // The rest of a cache is for the sums and weights that stream through.
  const std::size_t room = level == 1 ? setup.caches.l1_bytes * 7 / 8 : setup.caches.l2_bytes / 2;
  const std::size_t depth = even_piece(
      weights.csr.depth,
      level == 3 ? kMostBlockDepth : std::clamp<std::size_t>(room / row_bytes, 1, kMostBlockDepth));
  const auto vectors = static_cast<double>(ceil_div(strip.width, routines_for(setup.isa).lanes));
  const double rows_a_step = bundles ? kBundleRows : 1;
  const double step =
      std::max({strip.width == 1 ? 0.9 : 0.63 * vectors + 0.6 * rows_a_step,
                bundles ? 0.53 * std::max(8.0, vectors * rows_a_step) : 0,
                level == 1 ? 0 : (strip.width == 1 ? 0.8 : vectors) * (level == 2 ? 1.15 : 2)});
  const double blocks = static_cast<double>(ceil_div(weights.csr.depth, depth));
  const double stretches =
      work.steps * work.rows * blocks / std::max(1.0, std::hypot(work.steps, work.rows * blocks));
  const double stretch = rows_a_step * (4 + 2.4 * vectors);
  const auto strips = static_cast<double>(ceil_div(setup.batch, strip.width));
  const Blocking blocking{strip, bundles, depth};
  return {std::string(bundles ? "bundles" : "blocks") + " of " + std::to_string(depth) + "x" +
              std::to_string(strip.width),
          strips * (work.steps * step + stretches * stretch),
          work.steps * (2 + rows_a_step * static_cast<double>(bytes_of(weights.format))),
          [&weights, &setup, blocking] {
            return std::make_unique<BlockGemm>(weights, blocking, setup);
          }};
}

}  // namespace

void offer_blocks(const SparseWeights& weights, const Setup& setup, std::vector<Offer>& offers) {
  const Routines& routines = routines_for(setup.isa);
  for (const bool bundles : {false, true}) {
    const Workload work = workload_of(weights.csr, bundles);
    const auto strip_for = bundles ? routines.bundle_strip_for : routines.strip_for;
    const std::size_t widest = strip_for(setup.batch).width;
    for (std::size_t limit = widest; limit >= std::min(widest, 2 * routines.lanes);
         limit -= std::min(limit, routines.lanes)) {
      for (const int level : {1, 2, 3}) {
        offers.push_back(offer_for(weights, setup, work, strip_for(even_piece(setup.batch, limit)),
                                   bundles, level));
      }
    }
  }
}

}  // namespace labbench::kernels
