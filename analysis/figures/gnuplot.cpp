#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/figures/figure.h"
#include "analysis/formats/formats.h"
#include "analysis/formats/grid.h"
#include "analysis/tables/cells.h"

namespace labbench {
namespace {

using Style = Figure::Style;

constexpr double kWidthInches = 3.3;
constexpr double kPlotInches = 2.2;
constexpr double kKeyLineInches = 0.145;
constexpr std::size_t kLettersALine = 56;

// The shapes tell series apart without the colours.
constexpr std::array kColours{"#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"};
constexpr std::array kShapes{7, 4, 9, 12, 11, 2, 5, 6, 8, 13, 10, 1, 15, 3};
constexpr std::array kDashes{"1",      "(8,4)", "(2,3)",        "(8,3,2,3)",
                             "(14,4)", "(2,6)", "(8,3,2,3,2,3)"};

// In single quotes, with two characters joined on as strings of their own. gnuplot misreads some
// doubled quotes; and after a backslash it loses track of the quotes, and takes @ for a macro.
std::string literal(const std::string& text) {
  std::string escaped = printable(text);
  boost::replace_all(escaped, "'", R"('."'".')");
  boost::replace_all(escaped, "@", R"('."\100".')");
  return "'" + escaped + "'";
}

// With a margin, so that no point lies on the frame. gnuplot would label only the powers of ten.
std::string axis_settings(const Figure& figure, const char* axis,
                          Figure::Range Figure::Point::*member, const Figure::Axis& kind) {
  double low = INFINITY;
  double high = -INFINITY;
  for (const Figure::Series& series : figure.series) {
    if (member == &Figure::Point::y && series.on_right_axis != (&kind == &figure.right)) continue;
    for (const Figure::Point& point : series.points) {
      if (!kind.is_log || (point.*member).low > 0) low = std::min(low, (point.*member).low);
      high = std::max(high, (point.*member).high);
    }
  }
  if (low > high) return fmt::format("unset {}tics\n", axis);
  // So that their ratio is finite, and the tics come to an end.
  for (double* end : {&low, &high}) *end = std::clamp(*end, kind.is_log ? 1e-100 : -1e100, 1e100);
  std::string text =
      fmt::format("set {0}label {1} offset {2}\nset {0}tics nomirror\n", axis, literal(kind.label),
                  member == &Figure::Point::x ? "0,0.4"
                  : &kind == &figure.y        ? "0.3,0"
                                              : "-1,0");
  if (!kind.is_log) {
    if (&kind == &figure.y) low = std::min(low, 0.0);
    const double margin = high > low ? (high - low) * 0.05 : 1;
    if (kind.label == "threads")
      text += fmt::format("set xtics {}\n", std::ceil((high - low + 1) / 9));
    return text + fmt::format("set {}range [{}:{}]\n", axis,
                              low == 0 && &kind == &figure.y ? 0 : low - margin, high + margin);
  }
  const double margin = std::max(std::pow(high / low, 0.04), 1.1);
  low /= margin;
  high *= margin;
  const std::vector<double> steps =
      high / low > 300 ? std::vector{1.0}
      : high / low > 8 ? std::vector{1.0, 2.0, 5.0}
      : high / low > 2
          ? std::vector{1.0, 1.5, 2.0, 3.0, 5.0, 7.0}
          : std::vector{1.0, 1.2, 1.4, 1.7, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0};
  std::vector<std::string> tics;
  for (auto power = std::lround(std::floor(std::log10(low))); std::pow(10, power) < high; ++power) {
    for (const double step : steps)
      tics.push_back(fmt::format("'{0:g}' {0:g}", step * std::pow(10, power)));
  }
  return text + fmt::format("set logscale {0}\nset {0}range [{1}:{2}]\nset {0}tics ({3})\n", axis,
                            low, high, fmt::join(tics, ", "));
}

std::vector<std::string> plots_of(const Figure& figure, const std::string& data) {
  std::vector<std::string> plots;
  std::size_t guides = 0;
  const bool has_guides_among_series = !std::ranges::is_partitioned(
      figure.series, [](const Figure::Series& it) { return it.style != Style::guide; });
  for (std::size_t at = 0; at < figure.series.size(); ++at) {
    const Figure::Series& series = figure.series[at];
    const std::string start = fmt::format("{} index {} using 1:2", data, at);
    const std::string title = "title " + literal(series.name);
    if (series.style == Style::guide) {
      // Among the series, it belongs to the one before it.
      const char* colour =
          has_guides_among_series ? kColours.at((at - guides - 1) % kColours.size()) : "#666666";
      plots.push_back(fmt::format("{} with lines lc rgb '{}' lw 1.2 dt {} {}", start, colour,
                                  kDashes.at(guides++ % kDashes.size()), title));
      continue;
    }
    const std::size_t own = at - guides;
    const std::string colour = fmt::format("lc rgb '{}'", kColours.at(own % kColours.size()));
    if (series.style == Style::trace) {
      plots.push_back(
          fmt::format("{} axes x1y{} with linespoints {} lw 1.2 dt {} pt {} ps 0.5*mark pn 8 {}",
                      start, series.on_right_axis ? 2 : 1, colour, kDashes.at(own % kDashes.size()),
                      kShapes.at(own % kShapes.size()), title));
      continue;
    }
    plots.push_back(fmt::format("{}:3:4:5:6 with xyerrorbars {} ps 0 notitle", start, colour));
    plots.push_back(fmt::format("{} with {} {} pt {} ps mark {}", start,
                                series.style == Style::joined ? "linespoints" : "points", colour,
                                kShapes.at(own % kShapes.size()), title));
    if (std::ranges::any_of(series.points, &Figure::Point::is_flagged))
      plots.push_back(fmt::format(
          "{} index {} using 1:2:($7 > 0 ? '*' : '') with labels offset 0.9,0.2 notitle", data,
          at));
  }
  return plots;
}

std::string footnote_of(const Figure& figure) {
  const bool has_flags = std::ranges::any_of(figure.series, [](const Figure::Series& series) {
    return std::ranges::any_of(series.points, &Figure::Point::is_flagged);
  });
  std::string note = has_flags ? "* has a warning" : "";
  if (figure.failed > 0)
    note += (has_flags ? "; " : "") + counted(figure.failed, "run") + " with no figure left out";
  return note;
}

}  // namespace

std::string gnuplot_data(const Figure& figure) {
  std::string text = "# x y x_low x_high y_low y_high has_warning run\n";
  for (const Figure::Series& series : figure.series) {
    text += "# series: " + printable(series.name) + "\n";
    for (const Figure::Point& it : series.points) {
      text += fmt::format("{}{} {} {} {} {} {} {:d} {}\n",
                          it.follows_gap && &it != series.points.data() ? "\n" : "", it.x.value,
                          it.y.value, it.x.low, it.x.high, it.y.low, it.y.high, it.is_flagged,
                          printable(it.run));
    }
    text += "\n\n";
  }
  return text;
}

std::string gnuplot_script(const Figure& figure, const std::string& name,
                           std::span<const std::string> formats) {
  std::size_t longest = 0;
  for (const Figure::Series& series : figure.series)
    longest = std::max(longest, characters_in(series.name));
  const std::size_t across = std::clamp<std::size_t>(kLettersALine / (longest + 9), 1, 4);
  const std::size_t key_lines = (figure.series.size() + across - 1) / across;
  const std::string note = footnote_of(figure);
  const double below =
      kKeyLineInches * static_cast<double>(key_lines + (note.empty() ? 0 : 1)) + 0.05;
  const double height = kPlotInches + below;
  const double key_points = std::min(8.0, 8.0 * kLettersALine / static_cast<double>(longest + 12));
  std::string text = fmt::format(
      "# {}.\nset encoding utf8\nset border {}\nset grid lc rgb '#DDDDDD' lt 1 lw 0.5\nset "
      "errorbars 0.5\n"
      "set bmargin at screen {:.3f}\nset key at screen 0.02,{:.3f} left top vertical maxrows {} "
      "Left reverse samplen 2.5 font ',{:.1f}'\n",
      printable(figure.caption), figure.right.label.empty() ? 3 : 11, (below + 0.4) / height,
      below / height, key_lines, key_points);
  if (!note.empty())
    text += fmt::format("set label {} at screen 0.03,{:.3f}\n", literal(note), 0.08 / height);
  text += axis_settings(figure, "x", &Figure::Point::x, figure.x) +
          axis_settings(figure, "y", &Figure::Point::y, figure.y) +
          axis_settings(figure, "y2", &Figure::Point::y, figure.right);
  const std::vector<std::string> plots = plots_of(figure, literal("./" + name + ".dat"));
  for (const std::string& format : formats) {
    const std::string terminal =
        format == "pdf"
            ? fmt::format("pdfcairo size {}in,{:.2f}in font 'sans,8' fontscale 0.65\nmark = 0.45",
                          kWidthInches, height)
        : format == "png" ? fmt::format(
                                "pngcairo size {:.0f},{:.0f} font 'sans,8' fontscale 2.7 linewidth "
                                "2.5 dashlength 2.5\nmark = 2",
                                kWidthInches * 300, height * 300)
                          : fmt::format(
                                "svg size {:.0f},{:.0f} dynamic font 'sans,8' fontscale 1.3 "
                                "background 'white'\nmark = 0.6",
                                kWidthInches * 100, height * 100);
    text += fmt::format("set terminal {}\nset termoption noenhanced\nset output {}\n", terminal,
                        literal("./" + name + "." + format));
    text += &format == formats.data() ? fmt::format("plot {}\n", fmt::join(plots, ", \\\n  "))
                                      : "replot\n";
  }
  return text;
}

}  // namespace labbench
