#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/tables/tables.h"

namespace labbench {

struct Figure {
  struct Range {
    double value;
    double low = value;
    double high = value;
  };
  struct Point {
    Range x;
    Range y;
    std::string run;
    bool is_flagged = false;
    bool follows_gap = false;
    std::string label;  // shown beside it, if there is room
  };
  enum class Style : std::uint8_t { points, joined, guide, trace };
  struct Series {
    std::string name;
    Style style = Style::points;
    std::vector<Point> points;
    bool on_right_axis = false;
    // The two parts of its name, where the series differ in their kernel.
    std::string kernel;
    std::string variant;
  };
  struct Axis {
    std::string label;
    bool is_log = false;
  };

  std::string caption;
  Axis x;
  Axis y;
  Axis right;
  std::vector<Series> series;  // none if the runs have nothing for it
  std::size_t failed = 0;      // runs that it cannot show
  std::vector<std::string> notes;
  std::vector<std::string> kernels;  // of all the runs, so that each has one colour in every figure
};

// The figures that can be asked for. `over_all_runs` is as for decode_fits.
std::vector<std::string> names_of_figures();
Figure named_figure(std::string_view name, std::span<const Entry> entries, bool over_all_runs);

// The text of NAME.dat, and of the script that makes NAME.svg, NAME.pdf and NAME.png from it.
std::string gnuplot_data(const Figure& figure);
std::string gnuplot_script(const Figure& figure, const std::string& name,
                           std::span<const std::string> formats);

}  // namespace labbench
