#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/figures/figure.h"
#include "analysis/figures/layout.h"
#include "analysis/formats/formats.h"

namespace labbench {
namespace {

using Style = Figure::Style;

// In inches, around the axes.
constexpr double kTop = 0.1;
constexpr double kUnderAxis = 0.36;
constexpr double kPlotHeight = 1.85;

// In single quotes, with two characters joined on as strings of their own. gnuplot misreads some
// doubled quotes; and after a backslash it loses track of the quotes, and takes @ for a macro.
std::string literal(const std::string& text) {
  std::string escaped = printable(text);
  boost::replace_all(escaped, "'", R"('."'".')");
  boost::replace_all(escaped, "@", R"('."\100".')");
  return "'" + escaped + "'";
}

// With a margin, so that no point lies on the frame. An axis with no points has none.
std::optional<Scale> scale_of(const Figure& figure, const Figure::Axis& kind, double inches) {
  const auto member = &kind == &figure.x ? &Figure::Point::x : &Figure::Point::y;
  double low = INFINITY;
  double high = -INFINITY;
  bool has_names = false;
  for (const Figure::Series& series : figure.series) {
    if (&kind != &figure.x && series.on_right_axis != (&kind == &figure.right)) continue;
    for (const Figure::Point& point : series.points) {
      if (!kind.is_log || (point.*member).low > 0) low = std::min(low, (point.*member).low);
      high = std::max(high, (point.*member).high);
      has_names = has_names || !point.label.empty();
    }
  }
  if (low > high) return std::nullopt;
  // So that their ratio is finite, and the tics come to an end.
  for (double* end : {&low, &high}) *end = std::clamp(*end, kind.is_log ? 1e-100 : -1e100, 1e100);
  if (kind.is_log) {
    const double margin = std::max(std::pow(high / low, 0.05), 1.1);
    const double room_for_names = has_names && &kind == &figure.x ? std::pow(high / low, 0.12) : 1;
    return Scale{low / margin, high * margin * room_for_names, true, inches};
  }
  if (&kind == &figure.y) low = std::min(low, 0.0);
  const double margin = high > low ? (high - low) * 0.05 : 1;
  return Scale{low == 0 && &kind == &figure.y ? 0 : low - margin, high + margin, false, inches};
}

// Beside a vertical axis, for its longest number and its label.
double room_beside(const std::optional<Scale>& scale) {
  if (!scale) return 0.12;
  double widest = width_of("000");
  for (const double value : {scale->high, scale->is_log ? scale->low : scale->high / 5}) {
    const double power = std::pow(10, std::floor(std::log10(value)));
    widest = std::max(widest, width_of(fmt::format("{:g}", power)));
  }
  return 0.32 + widest;
}

// gnuplot would label only the powers of ten.
std::string axis_settings(const char* axis, const std::string& label, const char* offset,
                          const std::optional<Scale>& scale) {
  if (!scale) return fmt::format("unset {}tics\n", axis);
  const double low = scale->low;
  const double high = scale->high;
  std::string text =
      fmt::format("set {0}label {1} offset {2}\nset {0}tics nomirror\nset {0}range [{3}:{4}]\n",
                  axis, literal(label), offset, low, high);
  if (label == "threads") text += fmt::format("set xtics {}\n", std::ceil((high - low) / 9));
  if (!scale->is_log) return text;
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
  return text + fmt::format("set logscale {0}\nset {0}tics ({1})\n", axis, fmt::join(tics, ", "));
}

std::vector<std::string> plots_of(const Figure& figure, const std::vector<Look>& looks,
                                  const std::string& data) {
  std::vector<std::string> plots;
  for (std::size_t at = 0; at < figure.series.size(); ++at) {
    const Figure::Series& series = figure.series[at];
    const Look& look = looks[at];
    const std::string start = fmt::format("{} index {} using 1:2", data, at);
    std::string pen = fmt::format("lc rgb '{}'", look.colour);
    if (series.style == Style::points || series.style == Style::joined)
      plots.push_back(fmt::format("{}:3:4:5:6 with xyerrorbars {} ps 0", start, pen));
    if (look.dashes) pen += fmt::format(" lw 1.2 dt {}", *look.dashes);
    if (look.shape) pen += fmt::format(" pt {}", *look.shape);
    if (series.style == Style::trace) pen += " ps 0.5*mark pn 8";
    plots.push_back(fmt::format("{}{} with {}{} {}", start,
                                series.on_right_axis ? " axes x1y2" : "",
                                look.dashes ? "lines" : "", look.shape ? "points" : "", pen));
  }
  return plots;
}

std::string screen(double x, double y, double height) {
  return fmt::format("screen {:.4f},{:.4f}", x / kFigureWidth, y / height);
}

std::string legend_settings(const std::vector<LegendEntry>& legend, double top, double height) {
  std::string text;
  for (const LegendEntry& entry : legend) {
    const double y = top - kTextHeight * (entry.line + 0.5);
    const double end = entry.text_left - 0.05;
    const Look& look = entry.look;
    if (look.dashes) {
      text += fmt::format("set arrow from {} to {} nohead lc rgb '{}' lw 1.2 dt {}\n",
                          screen(entry.left, y, height), screen(end, y, height), look.colour,
                          *look.dashes);
    }
    if (look.shape) {
      text += fmt::format("set label '' at {} point pt {} lc rgb '{}'\n",
                          screen((entry.left + end) / 2, y, height), *look.shape, look.colour);
    }
    text += fmt::format("set label {} at {} font ',{:.1f}'\n", literal(entry.text),
                        screen(entry.text_left, y, height), 8 * entry.text_scale);
  }
  return text;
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
  const bool has_right_axis = !figure.right.label.empty();
  const auto y = scale_of(figure, figure.y, kPlotHeight);
  const auto y2 = scale_of(figure, figure.right, kPlotHeight);
  const double left = room_beside(y);
  const double width = kFigureWidth - left - room_beside(y2);
  const auto x = scale_of(figure, figure.x, width);
  const std::vector<Look> looks = looks_of(figure);
  const PointLabels labels = x && y ? label_points(figure, *x, *y) : PointLabels{{}, false};
  const std::vector<LegendEntry> legend = legend_of(figure, labels.has_every_name);
  const double below = (legend.empty() ? 0 : kTextHeight * (legend.back().line + 1)) + 0.04;
  const double bottom = below + kUnderAxis;
  const double height = bottom + kPlotHeight + kTop;
  std::string text = fmt::format(
      "# {}.\nset encoding utf8\nset border {}\nset grid lc rgb '#DDDDDD' lt 1 lw 0.5\n"
      "set errorbars 0.5\nunset key\nset lmargin at screen {:.4f}\nset rmargin at screen {:.4f}\n"
      "set bmargin at screen {:.4f}\nset tmargin at screen {:.4f}\n",
      printable(figure.caption), has_right_axis ? 11 : 3, left / kFigureWidth,
      (left + width) / kFigureWidth, bottom / height, 1 - kTop / height);
  text += axis_settings("x", figure.x.label, "0,0.4", x) +
          axis_settings("y", figure.y.label, "0.6,0", y) +
          axis_settings("y2", figure.right.label, "-1,0", y2) +
          legend_settings(legend, below, height);
  for (const PointLabel& label : labels.placed) {
    text += fmt::format("set label {} at {} center front tc rgb '{}'\n", literal(label.text),
                        screen(left + label.x, bottom + label.y, height),
                        label.text == "*" ? "#000000" : looks[label.series].colour);
  }
  const std::vector<std::string> plots = plots_of(figure, looks, literal("./" + name + ".dat"));
  for (const std::string& format : formats) {
    const std::string terminal =
        format == "pdf"
            ? fmt::format("pdfcairo size {}in,{:.2f}in font 'sans,8' fontscale 0.65\nmark = 0.55",
                          kFigureWidth, height)
        : format == "png" ? fmt::format(
                                "pngcairo size {:.0f},{:.0f} font 'sans,8' fontscale 2.7 linewidth "
                                "2.5 dashlength 2.5\nmark = 2",
                                kFigureWidth * 300, height * 300)
                          : fmt::format(
                                "svg size {:.0f},{:.0f} dynamic font 'sans,8' fontscale 1.2 "
                                "background 'white'\nmark = 0.6",
                                kFigureWidth * 100, height * 100);
    text += fmt::format(
        "set terminal {}\nset pointsize mark\nset termoption noenhanced\nset output {}\n", terminal,
        literal("./" + name + "." + format));
    text += &format == formats.data() ? fmt::format("plot {}\n", fmt::join(plots, ", \\\n  "))
                                      : "replot\n";
  }
  return text;
}

}  // namespace labbench
