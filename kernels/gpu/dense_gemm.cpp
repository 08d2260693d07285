#include <cstring>
#include <vector>

#include "kernels/gpu/code/sizes.h"
#include "kernels/gpu/gpu_gemm.h"
#include "kernels/gpu/gpu_kernels.h"
#include "kernels/matrix/arithmetic.h"
#include "kernels/matrix/buffer.h"

namespace labbench::kernels::gpu {
namespace {

// [panel][k / run][row of the panel][k % run], with K padded to whole stages.
struct Layout {
  std::size_t panel_rows;
  std::size_t run;
  std::size_t stage_depth;
};

Layout layout_for(GroupShape shape, Format format) {
  if (shape.rows != kSliceRows) return {shape.rows, 1, kTileDepth};
  const std::size_t run = 16 / bytes_of(format);
  return {shape.rows, run, run * kSkinnyLoads};
}

template <std::size_t kRunBytes>
void interleave(const std::vector<std::byte>& rows, std::size_t row_bytes, std::byte* to) {
  for (std::size_t at = 0; at < row_bytes; at += kRunBytes) {
    for (std::size_t from = at; from < rows.size(); from += row_bytes, to += kRunBytes) {
      std::memcpy(to, &rows[from], kRunBytes);
    }
  }
}

class DenseGemm final : public GpuGemm {
 public:
  DenseGemm(Device& device, MatrixView weights, Format format, const std::string& variant,
            std::size_t batch)
      : GpuGemm(device, weights, batch),
        format_(format),
        shape_(variant),
        kernel_(std::string(name_of(format)) + "_" + variant) {
    const Layout layout = layout_for(shape_, format);
    const std::size_t row_bytes = round_up(depth_, layout.stage_depth) * bytes_of(format);
    const Buffer<std::byte> packed(round_up(rows_, layout.panel_rows) * row_bytes);
    std::vector<float> scales(rows_);
    std::vector<std::byte> panel;
    for (std::size_t top = 0; top < rows_; top += layout.panel_rows) {
      panel.assign(layout.panel_rows * row_bytes, std::byte{});
      for (std::size_t row = top; row < std::min(rows_, top + layout.panel_rows); ++row) {
        scales[row] = encode_row(format, weights.row(row), &panel[(row - top) * row_bytes]);
      }
      (layout.run > 1           ? interleave<16>
       : format == Format::fp32 ? interleave<4>
                                : interleave<1>)(panel, row_bytes, &packed[top * row_bytes]);
    }
    weights_ = device.copy_of(packed.span());
    scales_ = device.copy_of(std::span(scales));
  }

  void launch(const Memory& x, const Memory& y) override {
    device_.launch(kernel_, ceil_div(rows_, shape_.rows) * ceil_div(batch_, shape_.columns),
                   shape_.rows == kSliceRows ? kSliceRows : kGroupThreads,
                   {weights_.get(), scales_.get(), x.get(), y.get(), narrow(rows_), narrow(depth_),
                    narrow(batch_)});
  }

  [[nodiscard]] Footprint footprint() const override {
    return dense_footprint(rows_, depth_, format_);
  }

 private:
  Format format_;
  GroupShape shape_;
  std::string kernel_;
  Memory weights_;
  Memory scales_;
};

}  // namespace

Variants dense_variants(const Setup& setup) {
  if (setup.batch == 1) return {"32x1"};
  if (setup.batch <= 4) return {"32x4", "32x1"};
  if (setup.batch <= 32) return {"32x8", "32x4", "64x64"};
  if (setup.batch <= 64) return {"64x64", "128x64"};
  return {"128x128", "128x64", "64x64"};
}

std::unique_ptr<Gemm> prepare_dense(Device& device, MatrixView weights, Format format,
                                    const Setup& setup) {
  return std::make_unique<DenseGemm>(device, weights, format,
                                     pick_variant(dense_variants(setup), setup), setup.batch);
}

}  // namespace labbench::kernels::gpu
