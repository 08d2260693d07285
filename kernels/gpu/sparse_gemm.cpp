// The layouts of code/sparse.cl.

#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/gpu/code/sizes.h"
#include "kernels/gpu/device_csr.h"
#include "kernels/gpu/gpu_gemm.h"
#include "kernels/gpu/gpu_kernels.h"
#include "kernels/matrix/arithmetic.h"

namespace labbench::kernels::gpu {
namespace {

constexpr const char* kSliced = "sliced";

struct Entry {
  float value = 0;
  std::uint32_t place = 0;
};

template <class... Vectors>
std::uint64_t bytes_in(const Vectors&... vectors) {
  return (std::uint64_t{std::span(vectors).size_bytes()} + ...);
}

class CsrGemm final : public GpuGemm {
 public:
  CsrGemm(Device& device, MatrixView weights, std::size_t batch)
      : GpuGemm(device, weights, batch), csr_(device, Csr(weights)) {}

  void launch(const Memory& x, const Memory& y) override {
    device_.launch("csr", ceil_div(rows_ * batch_, kGroupThreads), kGroupThreads,
                   {csr_.row_start.get(), csr_.columns.get(), csr_.values.get(), x.get(), y.get(),
                    narrow(rows_), narrow(batch_)});
  }

  [[nodiscard]] Footprint footprint() const override { return csr_.footprint; }

 private:
  DeviceCsr csr_;
};

class SlicedGemm final : public GpuGemm {
 public:
  SlicedGemm(Device& device, MatrixView weights, std::size_t batch)
      : GpuGemm(device, weights, batch) {
    constexpr std::size_t kStageEntries = std::size_t{kSlicedLoads} * kSliceRows;
    const Csr csr(weights);
    std::vector<std::uint32_t> slice_start{0};
    std::vector<Entry> entries;
    for (std::size_t top = 0; top < rows_; top += kSliceRows) {
      const std::size_t first = entries.size();
      for (std::size_t row = top; row < std::min(rows_, top + kSliceRows); ++row) {
        const std::size_t start = csr.row_start[row];
        const std::size_t length = csr.length(row);
        entries.resize(
            std::max(entries.size(), first + round_up(length * kSliceRows, kStageEntries)));
        for (std::size_t at = 0; at < length; ++at) {
          entries[first + at * kSliceRows + row - top] = {csr.values[start + at],
                                                          csr.columns[start + at]};
        }
      }
      slice_start.push_back(narrow(entries.size() / kStageEntries));
    }
    footprint_ = {csr.nonzeros(), bytes_in(slice_start, entries)};
    slice_start_ = device.copy_of(std::span(slice_start));
    entries_ = device.copy_of(std::span(entries));
  }

  void launch(const Memory& x, const Memory& y) override {
    device_.launch(
        kSliced, ceil_div(rows_, kSliceRows) * batch_, kSliceRows,
        {slice_start_.get(), entries_.get(), x.get(), y.get(), narrow(rows_), narrow(batch_)});
  }

  [[nodiscard]] Footprint footprint() const override { return footprint_; }

 private:
  Footprint footprint_;
  Memory slice_start_;
  Memory entries_;
};

// Cuts each panel along K into blocks whose strip of X and whose entries fit shared memory.
class Blocks {
 public:
  struct Block {
    std::uint32_t first_k;
    std::uint32_t first_entry;
  };

  Blocks(const Csr& csr, GroupShape shape, std::size_t strip_floats) : csr_(csr), shape_(shape) {
    entries.reserve(csr.nonzeros());
    for (std::size_t top = 0; top < csr.rows(); top += shape.rows) {
      panel_start.push_back(narrow(blocks.size()));
      rest_.assign(shape.rows, {});
      for (std::size_t row = top; row < std::min(csr.rows(), top + shape.rows); ++row) {
        rest_[row - top] = {csr.row_start[row], csr.row_start[row + 1]};
      }
      for (std::size_t k = next_column(); k != kNoColumn; k = next_column()) {
        std::size_t depth = strip_floats / shape.columns;
        for (std::size_t count = 0; (count = count_before(k + depth)) > kBlockEntries;) {
          depth = std::max<std::size_t>(1, depth * kBlockEntries / count);
        }
        add_block(k, k + depth);
      }
    }
    panel_start.push_back(narrow(blocks.size()));
    blocks.push_back({0, narrow(entries.size())});
  }

  std::vector<std::uint32_t> panel_start;
  std::vector<Block> blocks;
  std::vector<std::uint16_t> row_start;  // [block][row, and one more]
  std::vector<Entry> entries;

 private:
  static constexpr std::size_t kNoColumn = std::numeric_limits<std::size_t>::max();

  [[nodiscard]] std::size_t next_column() const {
    std::size_t least = kNoColumn;
    for (const Range row : rest_) {
      if (row.begin < row.end) least = std::min<std::size_t>(least, csr_.columns[row.begin]);
    }
    return least;
  }

  [[nodiscard]] std::size_t stop_of(Range row, std::size_t end_k) const {
    while (row.begin < row.end && csr_.columns[row.begin] < end_k) ++row.begin;
    return row.begin;
  }

  [[nodiscard]] std::size_t count_before(std::size_t end_k) const {
    std::size_t count = 0;
    for (const Range row : rest_) count += stop_of(row, end_k) - row.begin;
    return count;
  }

  void add_block(std::size_t first_k, std::size_t end_k) {
    const std::size_t first = entries.size();
    blocks.push_back({narrow(first_k), narrow(first)});
    row_start.push_back(0);
    for (Range& row : rest_) {
      for (const std::size_t stop = stop_of(row, end_k); row.begin < stop; ++row.begin) {
        entries.push_back(
            {csr_.values[row.begin],
             static_cast<std::uint32_t>((csr_.columns[row.begin] - first_k) * shape_.columns / 4)});
      }
      row_start.push_back(static_cast<std::uint16_t>(entries.size() - first));
    }
  }

  const Csr& csr_;
  GroupShape shape_;
  std::vector<Range> rest_;  // of each row of the panel, what is in no block yet
};

class BlockGemm final : public GpuGemm {
 public:
  BlockGemm(Device& device, MatrixView weights, const std::string& variant, std::size_t batch)
      : GpuGemm(device, weights, batch), shape_(variant), kernel_("sparse_" + variant) {
    const Csr csr(weights);
    const Blocks cut(csr, shape_,
                     device.api() == Api::cuda ? kCudaStripFloats : kOpenClStripFloats);
    footprint_ = {csr.nonzeros(),
                  bytes_in(cut.panel_start, cut.blocks, cut.row_start, cut.entries)};
    panel_start_ = device.copy_of(std::span(cut.panel_start));
    blocks_ = device.copy_of(std::span(cut.blocks));
    row_start_ = device.copy_of(std::span(cut.row_start));
    entries_ = device.copy_of(std::span(cut.entries));
  }

  void launch(const Memory& x, const Memory& y) override {
    device_.launch(kernel_, ceil_div(rows_, shape_.rows) * ceil_div(batch_, shape_.columns),
                   kGroupThreads,
                   {panel_start_.get(), blocks_.get(), row_start_.get(), entries_.get(), x.get(),
                    y.get(), narrow(rows_), narrow(depth_), narrow(batch_)});
  }

  [[nodiscard]] Footprint footprint() const override { return footprint_; }

 private:
  GroupShape shape_;
  std::string kernel_;
  Footprint footprint_;
  Memory panel_start_;
  Memory blocks_;
  Memory row_start_;
  Memory entries_;
};

}  // namespace

std::unique_ptr<Gemm> prepare_csr(Device& device, MatrixView weights, const Setup& setup) {
  return std::make_unique<CsrGemm>(device, weights, setup.batch);
}

Variants sparse_variants(const Setup& setup) {
  if (setup.batch == 1) return {kSliced};
  if (setup.batch <= 8) return {kSliced, "32x32"};
  if (setup.batch <= 32) return {"32x32"};
  if (setup.batch <= 64) return {"32x64", "64x64", "32x32"};
  return {"64x128", "128x128", "128x64", "64x64", "32x64"};
}

std::unique_ptr<Gemm> prepare_sparse(Device& device, MatrixView weights, const Setup& setup) {
  const std::string variant = pick_variant(sparse_variants(setup), setup);
  if (variant == kSliced) return std::make_unique<SlicedGemm>(device, weights, setup.batch);
  return std::make_unique<BlockGemm>(device, weights, variant, setup.batch);
}

}  // namespace labbench::kernels::gpu
