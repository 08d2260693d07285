#include <algorithm>

#include "kernels/cpu/cpu_kernels.h"
#include "kernels/cpu/routines.h"
#include "kernels/cpu/sparse_layouts.h"

namespace labbench::kernels {
namespace {

// Large weights come from memory. Small ones may be in a cache.
constexpr double kBytesACycle = 9;
constexpr double kSmallBytesACycle = 24;

class Described final : public Gemm {
 public:
  explicit Described(const Offer& offer) : inner_(offer.prepare()), layout_(offer.layout) {}

  void run(const float* x, float* y) override { inner_->run(x, y); }
  [[nodiscard]] Footprint footprint() const override { return inner_->footprint(); }
  [[nodiscard]] Method method() const override { return {layout_}; }

 private:
  std::unique_ptr<Gemm> inner_;
  std::string layout_;
};

Offer dense_offer(MatrixView weights, Format format, const Setup& setup) {
  const auto lanes = static_cast<double>(routines_for(setup.isa).lanes);
  const double count = static_cast<double>(weights.rows) * static_cast<double>(weights.columns);
  return {
      "dense", count / lanes * (0.51 * static_cast<double>(setup.batch) + 0.5),
      count * static_cast<double>(bytes_of(format)), [=, &setup] {
        if (!weights.is_compressed()) return prepare_dense_gemm(weights, format, setup);
        const Buffer<float> expanded(weights.rows * weights.columns);
        expand(weights, expanded.span());
        return prepare_dense_gemm({expanded.data(), weights.rows, weights.columns}, format, setup);
      }};
}

}  // namespace

SparseWeights::SparseWeights(MatrixView matrix, Format its_format)
    : csr(matrix), format(its_format) {
  if (format == Format::fp32) return;
  codes = Buffer<std::byte>(csr.nonzeros());
  for (std::size_t row = 0; row < csr.rows(); ++row)
    scales.push_back(encode_row(format, csr.view().row(row), codes.data() + csr.row_start[row]));
}

Variants sparse_layouts(const Setup& setup) {
  Variants layouts{"dense", "blocks", "bundles"};
  if (setup.batch <= kMostWindowColumns && setup.isa != Isa::scalar)
    layouts.insert(layouts.end(),
                   {"windows of 1", "windows of 2", "windows of 4", "windows of 2, sorted"});
  return layouts;
}

std::unique_ptr<Gemm> prepare_sparse_gemm(MatrixView weights, Format format, const Setup& setup) {
  const SparseWeights sparse(weights, format);
  std::vector<Offer> offers{dense_offer(weights, format, setup)};
  offer_blocks(sparse, setup, offers);
  offer_windows(sparse, setup, offers);
  std::erase_if(offers,
                [&](const Offer& offer) { return !offer.layout.starts_with(setup.variant); });
  if (offers.empty())
    throw Unsupported("the layout " + setup.variant + " does not suit this problem");
  // Arithmetic and memory overlap, but not wholly.
  const bool is_small = offers.front().weight_bytes <= static_cast<double>(setup.caches.l2_bytes);
  const auto cycles = [&](const Offer& offer) {
    const double waiting = offer.weight_bytes / (is_small ? kSmallBytesACycle : kBytesACycle);
    return std::max(offer.cycles, waiting) + std::min(offer.cycles, waiting) / 4;
  };
  return std::make_unique<Described>(*std::ranges::min_element(offers, {}, cycles));
}

}  // namespace labbench::kernels
