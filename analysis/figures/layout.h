#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/figures/figure.h"

// Where things go on a figure, in inches. gnuplot's own key gives every entry the width of the
// longest, and its labels know nothing of each other.
namespace labbench {

inline constexpr double kFigureWidth = 3.3;
inline constexpr double kTextHeight = 0.125;

// An estimate, for the widest of the usual fonts.
double width_of(std::string_view text);

// How a series is drawn. The shape and the dashes are gnuplot's.
struct Look {
  std::string_view colour;
  std::optional<int> shape;
  std::optional<std::string_view> dashes;
};

// One for each series. Where they differ in their kernel, the colour follows that, and the shape
// and the dashes follow the rest.
std::vector<Look> looks_of(const Figure& figure);

struct LegendEntry {
  std::string text;
  Look look;  // with neither a shape nor dashes, it is a note
  double left = 0;
  double text_left = 0;
  int line = 0;
  double text_scale = 1;
};

// The series, the guides and then the notes. Kernels that are named on the plot are left out.
std::vector<LegendEntry> legend_of(const Figure& figure, bool names_kernels);

// From an axis's values to inches along it.
struct Scale {
  double low;
  double high;
  bool is_log;
  double inches;

  [[nodiscard]] double operator()(double value) const;
};

// Its middle, from the corner of the axes.
struct PointLabel {
  std::string text;
  double x;
  double y;
  std::size_t series;
};

struct PointLabels {
  std::vector<PointLabel> placed;
  bool has_every_name = true;
};

// The points' names, where they cover nothing, and a star for each cluster that has a warning.
PointLabels label_points(const Figure& figure, const Scale& x, const Scale& y);

}  // namespace labbench
