#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "agent/protocol/text.h"
#include "analysis/figures/layout.h"
#include "analysis/tables/cells.h"

namespace labbench {
namespace {

using Names = std::vector<std::string>;
using Series = Figure::Series;
using Style = Figure::Style;

constexpr std::array kColours{"#000000", "#0072B2", "#D55E00", "#009E73",
                              "#CC79A7", "#B8860B", "#56B4E9", "#6A3D9A"};
constexpr const char* kGrey = "#666666";
constexpr std::array kShapes{7, 9, 4, 12, 11, 2, 5, 6, 8, 13, 10, 1, 15, 3};
constexpr int kSwatch = 5;
constexpr std::array kDashes{"1",      "(8,4)", "(2,3)",        "(8,3,2,3)",
                             "(14,4)", "(2,6)", "(8,3,2,3,2,3)"};

constexpr double kMargin = 0.1;
constexpr double kRightEnd = kFigureWidth - 0.03;

std::size_t place_in(const Names& names, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

Names distinct(const Figure& figure, std::string Series::*member) {
  Names names;
  for (const Series& series : figure.series) {
    if (series.style != Style::guide && place_in(names, series.*member) == names.size())
      names.push_back(series.*member);
  }
  return names;
}

// The kernels in the order of their colours; none if colours and shapes would not suffice.
Names palette_of(const Figure& figure) {
  const Names shown = distinct(figure, &Series::kernel);
  if (std::ranges::count(shown, "") > 0 || shown.size() > kColours.size() ||
      distinct(figure, &Series::variant).size() > kShapes.size())
    return {};
  const bool all_fit = std::ranges::all_of(shown, [&](const std::string& kernel) {
    return place_in(figure.kernels, kernel) < std::min(figure.kernels.size(), kColours.size());
  });
  return all_fit ? figure.kernels : shown;
}

Look look_of(const char* colour, std::size_t mark, Style style) {
  Look look{colour};
  if (style != Style::guide) look.shape = kShapes.at(mark % kShapes.size());
  if (style != Style::points) look.dashes = kDashes.at(mark % kDashes.size());
  return look;
}

Names notes_of(const Figure& figure) {
  Names notes = figure.notes;
  const bool has_flags = std::ranges::any_of(figure.series, [](const Series& series) {
    return std::ranges::any_of(series.points, &Figure::Point::is_flagged);
  });
  if (has_flags) notes.emplace_back("* has a warning");
  if (figure.failed > 0)
    notes.push_back(counted(figure.failed, "run") + " with no figure left out");
  return notes;
}

// Sets entries like words in a paragraph.
class Flow {
 public:
  void add(const std::string& text, const Look& look) {
    const double sample = look.dashes ? 0.25 : look.shape ? 0.11 : 0;
    const double scale = std::min(1.0, (kRightEnd - kMargin - sample) / width_of(text));
    const double width = sample + width_of(text) * scale;
    if (left_ + width > kRightEnd) end_line();
    entries_.push_back({text, look, left_, left_ + sample, line_, scale});
    left_ += width + 0.13;
  }

  void add_note(const std::string& note) {
    std::string line;
    for (const std::string_view word : split(note, ' ')) {
      if (!line.empty() && kMargin + width_of(line + " ") + width_of(word) > kRightEnd) {
        add(std::exchange(line, ""), {});
        end_line();
      }
      line += (line.empty() ? "" : " ") + std::string(word);
    }
    add(line, {});
  }

  void end_line() {
    if (left_ > kMargin) ++line_;
    left_ = kMargin;
  }

  std::vector<LegendEntry> finish() { return std::move(entries_); }

 private:
  std::vector<LegendEntry> entries_;
  double left_ = kMargin;
  int line_ = 0;
};

}  // namespace

double width_of(std::string_view text) {
  double inches = 0;
  for (const char letter : text) {
    if ((letter & 0xC0) == 0x80) continue;
    inches += std::string_view("ijlI.,:;'/ ").find(letter) != std::string_view::npos ? 0.03
              : std::string_view("frt-()").find(letter) != std::string_view::npos    ? 0.039
              : std::string_view("mwMW%").find(letter) != std::string_view::npos     ? 0.09
              : std::isupper(static_cast<unsigned char>(letter)) != 0                ? 0.066
              : (letter & 0xE0) == 0xE0 ? 0.095  // scripts whose letters are square
                                        : 0.059;
  }
  return inches;
}

std::vector<Look> looks_of(const Figure& figure) {
  const Names palette = palette_of(figure);
  const Names variants = distinct(figure, &Series::variant);
  // Among the series, a guide belongs to the one before it.
  const bool has_guides_among_series = !std::ranges::is_partitioned(
      figure.series, [](const Series& it) { return it.style != Style::guide; });
  std::vector<Look> looks;
  std::size_t guides = 0;
  for (const Series& series : figure.series) {
    if (series.style == Style::guide) {
      Look look = look_of(kGrey, guides++, Style::guide);
      if (has_guides_among_series && !looks.empty()) look.colour = looks.back().colour;
      looks.push_back(look);
      continue;
    }
    const std::size_t own =
        palette.empty() ? looks.size() - guides : place_in(palette, series.kernel);
    const bool has_variants = !palette.empty() && variants.size() > 1;
    Look& look = looks.emplace_back(look_of(kColours.at(own % kColours.size()),
                                            has_variants ? place_in(variants, series.variant) : own,
                                            series.style));
    if (series.style == Style::joined && !has_variants) look.dashes = kDashes.front();
  }
  return looks;
}

std::vector<LegendEntry> legend_of(const Figure& figure, bool names_kernels) {
  const std::vector<Look> looks = looks_of(figure);
  const Names palette = palette_of(figure);
  const Names variants = distinct(figure, &Series::variant);
  const bool has_variants = !palette.empty() && variants.size() > 1;
  Flow flow;
  if (has_variants) {
    for (const std::string& kernel : names_kernels ? Names() : distinct(figure, &Series::kernel))
      flow.add(kernel, {kColours.at(place_in(palette, kernel)), kSwatch});
    flow.end_line();
    const bool has_lines = std::ranges::any_of(figure.series, [](const Series& it) {
      return it.style == Style::joined && it.points.size() > 1;
    });
    for (const std::string& variant : variants) {
      flow.add(
          variant.empty() ? "the others" : variant,
          look_of(kGrey, place_in(variants, variant), has_lines ? Style::joined : Style::points));
    }
  }
  const bool lists_series = palette.empty() || (!has_variants && !names_kernels);
  for (std::size_t at = 0; at < looks.size(); ++at) {
    const bool is_guide = figure.series[at].style == Style::guide;
    if (at > 0 && !is_guide && figure.series[at - 1].style == Style::guide) flow.end_line();
    if (is_guide || lists_series) flow.add(figure.series[at].name, looks[at]);
  }
  for (const std::string& note : notes_of(figure)) flow.add_note(note);
  return flow.finish();
}

}  // namespace labbench
