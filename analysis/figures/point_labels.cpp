#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "analysis/figures/layout.h"

namespace labbench {
namespace {

using Style = Figure::Style;

constexpr double kMarkRadius = 0.03;
// Points nearer than this share a star.
constexpr double kCluster = 0.16;

struct Box {
  double x;
  double y;
  double half_width = 0;
  double half_height = 0;

  [[nodiscard]] bool meets(const Box& other) const {
    return std::abs(x - other.x) < half_width + other.half_width &&
           std::abs(y - other.y) < half_height + other.half_height;
  }
};

// What has been drawn so far.
class Canvas {
 public:
  Canvas(const Figure& figure, const Scale& x, const Scale& y) : x_(x), y_(y) {
    for (const Figure::Series& series : figure.series) {
      if (series.style == Style::trace) continue;
      for (std::size_t at = 0; at < series.points.size(); ++at) {
        const Figure::Point& point = series.points[at];
        if (at > 0 && series.style != Style::points)
          add_line(mark_of(series.points[at - 1]), mark_of(point));
        if (series.style == Style::guide) continue;
        const Box mark = taken_.emplace_back(mark_of(point));
        const double low = y(point.y.low);
        const double high = y(point.y.high);
        taken_.push_back({mark.x, (low + high) / 2, 0.01, (high - low) / 2});
      }
    }
  }

  [[nodiscard]] Box mark_of(const Figure::Point& point) const {
    return {x_(point.x.value), y_(point.y.value), kMarkRadius, kMarkRadius};
  }

  // The first free place around the mark.
  std::optional<Box> take_place(const Box& mark, const std::string& text) {
    const double half_width = width_of(text) / 2;
    const double half_height = kTextHeight * 0.36;
    for (const auto& [across, up] : std::to_array<std::pair<double, double>>({{1, 0},
                                                                              {1, -0.5},
                                                                              {-1, 0},
                                                                              {1, 0.5},
                                                                              {-1, -0.5},
                                                                              {-1, 0.5},
                                                                              {0, -1},
                                                                              {0, 1},
                                                                              {1, -1},
                                                                              {-1, 1},
                                                                              {1, 1},
                                                                              {-1, -1}})) {
      const Box box{mark.x + across * (half_width + 0.05), mark.y + up * (half_height + 0.045),
                    half_width, half_height};
      const bool is_inside = box.x > half_width && box.x + half_width < x_.inches + 0.08 &&
                             box.y > half_height && box.y + half_height < y_.inches + 0.05;
      if (is_inside && std::ranges::none_of(taken_, [&](const Box& it) { return it.meets(box); }))
        return taken_.emplace_back(box);
    }
    return std::nullopt;
  }

 private:
  void add_line(const Box& from, const Box& to) {
    const double length = std::hypot(to.x - from.x, to.y - from.y);
    const int steps = length < 10 ? 1 + static_cast<int>(length / 0.02) : 1;
    for (int step = 0; step <= steps; ++step) {
      const double share = static_cast<double>(step) / steps;
      taken_.push_back({std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)});
    }
  }

  Scale x_;
  Scale y_;
  std::vector<Box> taken_;
};

}  // namespace

double Scale::operator()(double value) const {
  value = std::clamp(value, low, high);
  return inches *
         (is_log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low));
}

PointLabels label_points(const Figure& figure, const Scale& x, const Scale& y) {
  Canvas canvas(figure, x, y);
  PointLabels labels;
  std::vector<std::pair<Box, std::size_t>> flagged;
  for (std::size_t series = 0; series < figure.series.size(); ++series) {
    bool is_named = figure.series[series].style == Style::guide;
    for (const Figure::Point& point : figure.series[series].points) {
      const Box mark = canvas.mark_of(point);
      const std::string text = point.label + (point.is_flagged ? "*" : "");
      const auto place = point.label.empty() ? std::nullopt : canvas.take_place(mark, text);
      if (place) labels.placed.push_back({text, place->x, place->y, series});
      if (!place && point.is_flagged) flagged.emplace_back(mark, series);
      if (!place && !point.label.empty()) labels.has_every_name = false;
      is_named = is_named || place;
    }
    labels.has_every_name = labels.has_every_name && is_named;
  }
  std::vector<Box> clusters;
  for (const auto& [mark, series] : flagged) {
    const Box spot{mark.x, mark.y};
    if (std::ranges::any_of(clusters, [&](const Box& it) { return it.meets(spot); })) continue;
    clusters.push_back({mark.x, mark.y, kCluster / 2, kCluster});
    // A warning is shown even where there is no room.
    const Box place = canvas.take_place(mark, "*").value_or(Box{mark.x + 0.08, mark.y});
    labels.placed.push_back({"*", place.x, place.y, series});
  }
  return labels;
}

}  // namespace labbench
