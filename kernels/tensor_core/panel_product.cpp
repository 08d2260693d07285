#include "kernels/tensor_core/panel_product.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/cpu/routines.h"

namespace labbench::kernels::tensor_core {
namespace {

// Enough to hide the widening of a tile, and few enough for their sums to stay in L1.
constexpr std::size_t kMostBandRows = 32;

struct Term {
  float value = 0;
  std::int8_t exponent = TensorCoreJob::kNoExponent;
  std::uint8_t code = 0;
};
using Terms = std::array<Term, 256>;

Terms list_terms(Encoding encoding) {
  Terms terms;
  for (std::uint32_t code = 0; code < terms.size(); ++code) {
    const Decoded decoded = decode(encoding, code);
    if (!std::isnormal(decoded.value)) continue;
    terms[code] = {static_cast<float>(decoded.value), static_cast<std::int8_t>(decoded.exponent),
                   static_cast<std::uint8_t>(code)};
  }
  return terms;
}

const Terms& terms_of(Encoding encoding) {
  static const Terms e4m3 = list_terms(Encoding::e4m3);
  static const Terms e5m2 = list_terms(Encoding::e5m2);
  return encoding == Encoding::e4m3 ? e4m3 : e5m2;
}

}  // namespace

void Destination::put(std::size_t packed_row, std::size_t other_row, std::size_t bytes,
                      std::uint32_t code) const {
  static_assert(std::endian::native == std::endian::little);
  const std::size_t index = packed_row * packed_stride + other_row * other_stride;
  std::memcpy(static_cast<std::byte*>(data) + index * bytes, &code, bytes);
}

PanelProduct::PanelProduct(Generation generation, const Algorithm& algorithm, Fp8Matrix packed,
                           std::size_t other_rows, std::size_t threads, Isa isa)
    : routines_(routines_for(isa)),
      model_(block_model(generation, packed.encoding)),
      summation_(generation, algorithm, packed.columns),
      encoding_(packed.encoding),
      rows_(packed.rows),
      width_(kGroupVectors * routines_.lanes),
      depth_(round_up(packed.columns, model_.length)),
      pool_(ThreadPool::shared(threads)),
      codes_(round_up(rows_, width_) * depth_),
      exponents_(codes_.size()),
      other_values_(other_rows * depth_),
      other_exponents_(other_values_.size()) {
  // The padding of K is zeros in both operands, and must not set a block's grid.
  std::ranges::fill(other_exponents_.span(), TensorCoreJob::kNoExponent);
  for (std::size_t thread = 0; thread < threads; ++thread) {
    rooms_.emplace_back((Summation::kWidestTile + Summation::kLevels * kMostBandRows) * width_);
  }
  pool_->run(
      [&](std::size_t thread) { pack(packed, share(ceil_div(rows_, width_), threads, thread)); });
}

void PanelProduct::pack(Fp8Matrix matrix, Range panels) {
  const Terms& terms = terms_of(encoding_);
  const std::size_t width = width_;
  for (std::size_t panel = panels.begin; panel < panels.end; ++panel) {
    const std::size_t rows = std::min(width, rows_ - panel * width);
    // Tile by tile, so that the scattered writes stay in L1.
    for (std::size_t first = 0; first < matrix.columns; first += Summation::kWidestTile) {
      const std::size_t count = std::min(Summation::kWidestTile, matrix.columns - first);
      const std::size_t start = (panel * depth_ + first) * width;
      for (std::size_t row = 0; row < rows; ++row) {
        const std::uint8_t* const from = &matrix.row(panel * width + row)[first];
        std::uint8_t* const codes = &codes_[start + row % (width / 2) * 2 + row / (width / 2)];
        std::int8_t* const exponents = &exponents_[start + row];
        for (std::size_t k = 0; k < count; ++k) {
          const Term term = terms[from[k]];
          codes[k * width] = term.code;
          exponents[k * width] = term.exponent;
        }
      }
    }
  }
}

void PanelProduct::decode_other(Fp8Matrix other, Range rows) {
  const Terms& terms = terms_of(other.encoding);
  const float shortfall = encoding_ == Encoding::e4m3 ? kE4m3Shortfall : 1;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    float* values = &other_values_[row * depth_];
    std::int8_t* exponents = &other_exponents_[row * depth_];
    for (const std::uint8_t code : other.row(row)) {
      *values++ = terms[code].value * shortfall;
      *exponents++ = terms[code].exponent;
    }
  }
}

std::span<const float> PanelProduct::sums_of(std::size_t panel, Range rows, std::size_t thread) {
  const std::span<float> room = rooms_[thread].span();
  const std::size_t count = rows.end - rows.begin;
  const auto widen = routines_.widen[static_cast<std::size_t>(fp8_format(encoding_))];
  const auto extend = [&](Range tile, std::span<float> chains) {
    const std::size_t depth = round_up(tile.end - tile.begin, model_.length);
    const std::size_t in_panels = (panel * depth_ + tile.begin) * width_;
    const std::size_t in_other = rows.begin * depth_ + tile.begin;
    widen(reinterpret_cast<const std::byte*>(&codes_[in_panels]), room.data(), depth * width_);
    routines_.tensor_core({.panel_values = room.data(),
                           .panel_exponents = &exponents_[in_panels],
                           .row_values = &other_values_[in_other],
                           .row_exponents = &other_exponents_[in_other],
                           .row_stride = depth_,
                           .rows = count,
                           .depth = depth,
                           .sums = chains.data(),
                           .block_length = model_.length,
                           .grid_bits = model_.grid_bits,
                           .result_bits = model_.result_bits});
  };
  return summation_.run(
      room.subspan(Summation::kWidestTile * width_, Summation::kLevels * count * width_), extend);
}

void PanelProduct::multiply(Fp8Matrix other, const Epilogue& epilogue, Destination destination) {
  const std::size_t threads = pool_->size();
  const std::size_t panels = ceil_div(rows_, width_);
  const std::size_t bands = ceil_div(other.rows, kMostBandRows);
  const std::size_t bytes = bytes_of(epilogue.output);
  pool_->run([&](std::size_t thread) { decode_other(other, share(other.rows, threads, thread)); });
  pool_->run([&](std::size_t thread) {
    const Range tasks = share(bands * panels, threads, thread);
    for (std::size_t task = tasks.begin; task < tasks.end; ++task) {
      const std::size_t panel = task % panels;
      const Range band = share(other.rows, bands, task / panels);
      const std::span<const float> sums = sums_of(panel, band, thread);
      for (std::size_t lane = 0; lane < std::min(width_, rows_ - panel * width_); ++lane) {
        for (std::size_t row = band.begin; row < band.end; ++row) {
          destination.put(panel * width_ + lane, row, bytes,
                          epilogue.code_for(sums[(row - band.begin) * width_ + lane]));
        }
      }
    }
  });
}

}  // namespace labbench::kernels::tensor_core
