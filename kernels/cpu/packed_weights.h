#pragma once

#include <cstddef>
#include <vector>

#include "kernels/cpu/routines.h"
#include "kernels/kernel.h"
#include "kernels/matrix/buffer.h"

namespace labbench::kernels {

// Dense weights in the order that an inner loop reads them: [section][panel][k][panel row].
// A panel is a few rows, a section is a set of k, and what they have in common is a piece. Pieces
// are filled up with zeros to one size, a whole number of groups (see kGroupVectors).
class PackedWeights {
 public:
  struct Layout {
    std::size_t lanes;
    std::size_t panel_rows;
    std::size_t sections;
    bool dealt;  // the k are dealt out to the sections in turn, and not cut into blocks
  };

  PackedWeights(MatrixView weights, Format format, const Layout& layout);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t depth() const { return depth_; }
  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] std::size_t panels() const { return panels_; }
  [[nodiscard]] std::size_t section_depth() const { return section_depth_; }
  [[nodiscard]] std::size_t piece_codes() const { return piece_codes_; }
  [[nodiscard]] std::size_t section_bytes() const { return section_bytes_; }

  [[nodiscard]] std::byte* piece(std::size_t section, std::size_t panel) const {
    return codes_.data() + section * section_bytes_ + panel * piece_codes_ * bytes_of(format_);
  }

  // What the finished sums of a panel's rows are multiplied by, or null if nothing.
  [[nodiscard]] const float* scales(std::size_t panel) const {
    return has_row_scale(format_) ? &scales_[panel * layout_.panel_rows] : nullptr;
  }

  [[nodiscard]] Footprint footprint() const { return dense_footprint(rows_, depth_, format_); }

 private:
  template <class Code>
  void pack(MatrixView weights);

  std::size_t rows_;
  std::size_t depth_;
  Format format_;
  Layout layout_;
  std::size_t panels_;
  std::size_t section_depth_;
  std::size_t piece_codes_;
  std::size_t section_bytes_;
  Buffer<std::byte> codes_;
  std::vector<float> scales_;
};

}  // namespace labbench::kernels
