#include "kernels/cpu/packed_weights.h"

#include <algorithm>
#include <cstdint>

#include "kernels/matrix/arithmetic.h"

namespace labbench::kernels {
namespace {

// Strides that are powers of two would put what is read together in the same cache sets.
constexpr std::size_t kSectionSkewBytes = 1024 + 64;
constexpr std::size_t kRowSkewCodes = 64;

template <class Code>
void zip_group_halves(const std::vector<Code>& plain, std::size_t group, Code* __restrict zipped) {
  const std::size_t half = group / 2;
  const Code* const end = plain.data() + plain.size();
  for (const Code* from = plain.data(); from != end; from += group, zipped += group) {
    for (std::size_t at = 0; at < half; ++at) {
      zipped[2 * at] = from[at];
      zipped[2 * at + 1] = from[half + at];
    }
  }
}

}  // namespace

PackedWeights::PackedWeights(MatrixView weights, Format format, const Layout& layout)
    : rows_(weights.rows),
      depth_(weights.columns),
      format_(format),
      layout_(layout),
      panels_(ceil_div(rows_, layout.panel_rows)),
      section_depth_(ceil_div(depth_, layout.sections)),
      piece_codes_(round_up(section_depth_ * layout.panel_rows, kGroupVectors * layout.lanes)),
      section_bytes_(round_up(panels_ * piece_codes_ * bytes_of(format), 4096) + kSectionSkewBytes),
      codes_(layout.sections * section_bytes_),
      scales_(has_row_scale(format) ? panels_ * layout.panel_rows : 0) {
  switch (bytes_of(format)) {
    case 1: pack<std::uint8_t>(weights); break;
    case 2: pack<std::uint16_t>(weights); break;
    default: pack<float>(weights);
  }
}

template <class Code>
void PackedWeights::pack(MatrixView weights) {
  constexpr bool kNarrow = sizeof(Code) < sizeof(float);
  const std::size_t panel_rows = layout_.panel_rows;
  const std::size_t stride = section_depth_ * layout_.sections + kRowSkewCodes;
  const std::size_t k_step = layout_.dealt ? layout_.sections : 1;
  std::vector<Code> encoded(std::min(panel_rows, rows_) * stride);
  std::vector<Code> plain;
  for (std::size_t panel = 0; panel < panels_; ++panel) {
    const std::size_t top = panel * panel_rows;
    const std::size_t rows = std::min(panel_rows, rows_ - top);
    for (std::size_t row = 0; row < rows; ++row) {
      const float scale = encode_row(format_, weights.row(top + row), &encoded[row * stride]);
      if (!has_row_scale(format_)) continue;
      scales_[top + row] = format_ == Format::e4m3 ? scale * kE4m3Shortfall : scale;
    }
    if (kNarrow) plain.assign(piece_codes_, 0);
    for (std::size_t section = 0; section < layout_.sections; ++section) {
      Code* const packed = reinterpret_cast<Code*>(piece(section, panel));
      Code* to = kNarrow ? plain.data() : packed;
      const Code* from = &encoded[layout_.dealt ? section : section * section_depth_];
      for (std::size_t left = section_depth_; left > 0; --left, from += k_step, to += panel_rows) {
        for (std::size_t row = 0; row < rows; ++row) to[row] = from[row * stride];
      }
      if (kNarrow) zip_group_halves(plain, kGroupVectors * layout_.lanes, packed);
    }
  }
}

}  // namespace labbench::kernels
