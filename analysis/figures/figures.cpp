#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>

#include "agent/protocol/gemm_spec.h"
#include "analysis/decode_fit.h"
#include "analysis/figures/figure.h"
#include "analysis/figures/trace_figure.h"
#include "analysis/gemm_metrics.h"
#include "analysis/roofline.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/identity.h"
#include "analysis/tables/run_rows.h"

namespace labbench {
namespace {

using Names = std::vector<std::string>;
using Point = Figure::Point;
using Range = Figure::Range;
using Style = Figure::Style;

const Names kProblem{"weights", "layer", "shape", "batch", "sparsity", "pattern", "repeat"};

// More points than this are not named one by one.
constexpr std::size_t kFewPoints = 10;

Range range_of(const Fields& fields, const std::string& metric, double scale = 1) {
  const EstimateFields names = EstimateFields::of(metric);
  const double value = fields.number(metric);
  return {value * scale, fields.number_if_set(names.low).value_or(value) * scale,
          fields.number_if_set(names.high).value_or(value) * scale};
}

// A series for each choice of whatever varies, apart from `along`, of the rows that have `needed`.
void add_series(Figure& figure, const Table& table, const std::string& needed, const Names& along,
                Style style, const std::function<Point(const Fields&)>& point_of) {
  std::vector<Row> rows;
  for (const Row& row : table.rows) {
    if (row.fields.has(needed)) rows.push_back(row);
    figure.failed += row.fields.is("status", "ok") ? 0 : 1;
  }
  Names names = varying_fields(rows);
  std::erase_if(names,
                [&](const std::string& name) { return std::ranges::count(along, name) > 0; });
  if (std::ranges::count(names, "layer") > 0 && is_determined(rows, "shape", Names{"layer"}))
    std::erase(names, "shape");
  if (!is_determined(rows, "baseline", Names{"id"})) names.emplace_back("baseline");
  Names others = names;
  const bool has_kernels = std::erase(others, "kernel") > 0;
  std::map<std::string, std::size_t> places;
  for (const Row& row : rows) {
    const auto [place, is_new] =
        places.try_emplace(key_of(row.fields, names), figure.series.size());
    if (is_new) {
      figure.series.push_back(
          {.name = title_of(row.fields, names.empty() ? Names{"kernel", "model"} : names),
           .style = style,
           .kernel = has_kernels ? text_of(row.fields, "kernel") : "",
           .variant = title_of(row.fields, others)});
    }
    Point& point = figure.series[place->second].points.emplace_back(point_of(row.fields));
    point.run = row.fields.text("id");
    point.is_flagged = !row.warnings.empty();
  }
  for (Figure::Series& series : figure.series) {
    std::ranges::stable_sort(series.points, {}, [](const Point& point) { return point.x.value; });
    if (rows.size() > kFewPoints) continue;
    for (Point& point :
         std::span(series.points).last(style == Style::joined ? 1 : series.points.size()))
      point.label = series.kernel;
  }
  figure.caption = table.caption;
}

std::pair<double, double> x_extent(const Figure& figure) {
  std::set<double> all;
  for (const Figure::Series& series : figure.series) {
    for (const Point& point : series.points) all.insert(point.x.value);
  }
  return {*all.begin(), *all.rbegin()};
}

void add_guide(Figure& figure, std::string name, const std::vector<double>& xs,
               const std::function<double(double)>& y_of) {
  Figure::Series& guide = figure.series.emplace_back(Figure::Series{std::move(name), Style::guide});
  for (const double x : xs) guide.points.push_back({{x}, {y_of(x)}});
}

Figure roofline_figure(std::span<const Entry> entries) {
  Figure figure{.x = {"intensity (FLOP/byte)", true}, .y = {"GFLOP/s", true}};
  const std::vector<Entry> products =
      entries_where(entries, [](const RunRecord& it) { return is_gemm(it.spec); });
  Names along = kProblem;
  if (products.size() <= kFewPoints) std::erase(along, "batch");
  add_series(figure, metrics_table(products, "Roofline"), "gflops", along, Style::points,
             [](const Fields& row) {
               return Point{{row.number("intensity_flop_per_byte")}, range_of(row, "gflops")};
             });
  if (figure.series.empty()) return figure;
  const auto [least, most] = x_extent(figure);
  std::set<std::string> drawn;
  for (const Entry& entry : products) {
    const RunRecord& record = *entry.record;
    if (!record.metrics.has("roof")) continue;
    const Roof& roof = record.measurements.front().roof.value();
    const auto& facts = std::get<GemmFacts>(record.measurements.front().facts.value().workload);
    const std::string format = arithmetic_format(record.spec, facts);
    const double peak = peak_gflops_in(roof, format).value_or(roof.peak_gflops);
    for (const MemoryRoof& level : roof.memory) {
      // A cache's roof is drawn only if it binds some run.
      const bool matters = &level == &roof.memory.back() || record.metrics.is("roof", level.level);
      if (!matters || !drawn.insert(roof.heat + level.level + format).second) continue;
      const double ridge = peak / level.gbps;
      add_guide(figure,
                fmt::format("{} roof of {}{}: {} GB/s, {} GFLOP/s", roof_title(level.level),
                            roof_owner(record), format == "fp32" ? "" : ", " + format,
                            significant(level.gbps), significant(peak)),
                {std::min(least, ridge) / 2, ridge, std::max(most, ridge) * 2},
                [&](double x) { return std::min(peak, x * level.gbps); });
    }
  }
  return figure;
}

Figure speedup_figure(std::span<const Entry> entries) {
  const Table table = speedup_table(entries);
  const bool has_one = !table.rows.empty() && is_determined(table.rows, "baseline", {});
  Figure figure{.x = {"sparsity (%)"},
                .y = {"speed-up over " + (has_one ? text_of(table.rows.front().fields, "baseline")
                                                  : "its baseline"),
                      true}};
  add_series(figure, table, "speedup", {"sparsity", "repeat"}, Style::joined,
             [](const Fields& row) {
               return Point{{100 * row.number("sparsity")}, range_of(row, "speedup")};
             });
  if (figure.series.empty() || x_extent(figure).second == 0) return {};
  const bool has_dense_baseline = std::ranges::any_of(entries, [](const Entry& entry) {
    return std::ranges::any_of(
        entry.baselines, [](const RunRecord* it) { return !kernel_of(it->spec).skips_zeros; });
  });
  if (!has_dense_baseline) return figure;
  const double most = std::min(x_extent(figure).second, 99.99);
  const double least = std::min(x_extent(figure).first, most);
  std::vector<double> xs;
  for (int step = 0; step <= 50; ++step)
    xs.push_back(std::lerp(least == most ? 0 : least, most, step / 50.0));
  add_guide(figure, "the most that skipping zeros can give", xs,
            [](double x) { return 100 / (100 - x); });
  return figure;
}

Figure scaling_figure(std::span<const Entry> entries) {
  Figure figure{.x = {"threads"}, .y = {"speed-up"}};
  const Table table = scaling_table(entries);
  std::set<double> starts;
  add_series(figure, table, "speedup", {"threads", "repeat"}, Style::joined,
             [&](const Fields& row) {
               starts.insert(row.number("baseline_threads"));
               return Point{{row.number("threads_used")}, range_of(row, "speedup")};
             });
  for (const double start : starts) {
    add_guide(figure, starts.size() == 1 ? "ideal" : fmt::format("ideal from {}", start),
              {start, x_extent(figure).second}, [&](double x) { return x / start; });
  }
  return figure;
}

Figure decode_figure(std::span<const DecodeFit> fits) {
  Figure figure{
      "Decode rate against the model's size", {"model (MB)", true}, {"tokens a second", true}};
  std::size_t points = 0;
  for (const DecodeFit& fit : fits) points += fit.points.size();
  for (const DecodeFit& fit : fits) {
    std::string name = fit.device;
    if (std::ranges::count(fits, fit.device, &DecodeFit::device) > 1) name += ", " + fit.runtime;
    Figure::Series& series = figure.series.emplace_back(
        Figure::Series{fmt::format("{}, {} bytes", name, fit.bytes_counted)});
    for (const DecodeFit::Point& point : fit.points)
      series.points.push_back(
          {.x = {point.bytes / 1e6},
           .y = range_of(point.record->metrics, "decode_tps"),
           .run = point.record->spec.id,
           .is_flagged = !point.record->warnings.empty(),
           .label = points > kFewPoints ? "" : point.record->spec.parameters.text("model")});
    if (const auto doubt = fit.doubt()) figure.notes.push_back(name + ": " + *doubt);
    const std::vector<double> xs{fit.points.front().bytes / 1.1e6,
                                 fit.points.back().bytes * 1.1e-6};
    for (const auto& [kind, gbps] :
         {std::pair{"fit", fit.bytes_per_s.value / 1e9}, {"roof", fit.roof_gbps.value_or(0)}}) {
      if (gbps > 0)
        add_guide(figure, fmt::format("{}, {} of {} GB/s", name, kind, significant(gbps)), xs,
                  [rate = gbps](double x) { return rate * 1e3 / x; });
    }
    figure.failed += fit.left_out;
  }
  return figure;
}

Figure energy_figure(std::span<const Entry> entries) {
  const Table table = metrics_table(
      entries_where(entries, [](const RunRecord& it) { return it.spec.workload != kRoofWorkload; }),
      "Energy against time");
  const Unit time = unit_for(table, "time_s", "s");
  const Unit energy = unit_for(table, "energy_j", "J");
  Figure figure{.x = {fmt::format("time ({})", time.name), true},
                .y = {fmt::format("energy ({})", energy.name), true}};
  std::set<std::string> coverage;
  add_series(figure, table, "energy_j", kProblem, Style::points, [&](const Fields& row) {
    coverage.insert(
        fmt::format("; on {} it covers {}", row.text("device"), row.text("energy_covers")));
    // That energy is of the decode phase, so the time must be too.
    const bool decodes = row.is("workload", std::string(kLlamaWorkload));
    return Point{decodes ? Range{row.number("energy_j") / row.number("power_w") * time.scale}
                         : range_of(row, "time_s", time.scale),
                 range_of(row, "energy_j", energy.scale)};
  });
  for (const std::string& part : coverage) figure.caption += part;
  return figure;
}

// It is made from one of the two.
struct NamedFigure {
  std::string_view name;
  Figure (*of_entries)(std::span<const Entry>) = nullptr;
  Figure (*of_fits)(std::span<const DecodeFit>) = nullptr;
};

constexpr auto kFigures = std::to_array<NamedFigure>({
    {"roofline", roofline_figure},
    {"speedup", speedup_figure},
    {"scaling", scaling_figure},
    {"decode", nullptr, decode_figure},
    {"energy", energy_figure},
    {"trace", trace_figure},
});

}  // namespace

std::vector<std::string> names_of_figures() {
  std::vector<std::string> names(kFigures.size());
  std::ranges::transform(kFigures, names.begin(), &NamedFigure::name);
  return names;
}

Figure named_figure(std::string_view name, std::span<const Entry> entries, bool over_all_runs) {
  const auto* figure = std::ranges::find(kFigures, name, &NamedFigure::name);
  if (figure == kFigures.end())
    throw std::invalid_argument("there is no figure " + std::string(name));
  Figure made = figure->of_entries != nullptr
                    ? figure->of_entries(entries)
                    : figure->of_fits(decode_fits(entries, over_all_runs));
  for (const Entry& entry : entries) {
    const std::string kernel = text_of(entry.record->spec.parameters, "kernel");
    if (!kernel.empty() && std::ranges::count(made.kernels, kernel) == 0)
      made.kernels.push_back(kernel);
  }
  return made;
}

}  // namespace labbench
