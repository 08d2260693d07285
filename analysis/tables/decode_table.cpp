#include "analysis/tables/decode_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"

namespace labbench {
namespace {

Fields figures_of(const DecodeFit& fit) {
  Fields fields;
  fields.set("device", fit.device);
  fields.set("processor", fit.on_gpu ? "gpu" : "cpu");
  fields.set("cpu_model", fit.points.front().record->environment.value().cpu_model);
  if (!fit.runtime.empty()) fields.set("runtime", fit.runtime);
  fields.set("bandwidth_gbps", fit.bytes_per_s.value / 1e9);
  if (const auto half = fit.bytes_per_s.half_width) {
    fields.set("bandwidth_lo_gbps", std::max(fit.bytes_per_s.value - *half, 0.0) / 1e9);
    fields.set("bandwidth_hi_gbps", (fit.bytes_per_s.value + *half) / 1e9);
  }
  if (fit.r2) fields.set("r2", *fit.r2);
  fields.set("points", std::int64_t{std::ssize(fit.points)});
  fields.set("bytes_counted", fit.bytes_counted);
  if (fit.roof_gbps) {
    fields.set("roof_gbps", *fit.roof_gbps);
    fields.set("fraction_of_roof", fit.bytes_per_s.value / 1e9 / *fit.roof_gbps);
  }
  return fields;
}

void add_fit(Table& table, const DecodeFit& fit) {
  Row& row = table.rows.emplace_back(Row{figures_of(fit)});
  std::vector<std::string> ids;
  std::vector<double> residuals;
  std::vector<std::string> described;
  for (const DecodeFit::Point& point : fit.points) {
    const RunRecord& record = *point.record;
    const std::string& model = record.spec.parameters.text("model");
    ids.push_back(record.spec.id);
    residuals.push_back(point.tokens_per_s - fit.fitted(point));
    described.push_back(fmt::format("{} {:+.2f}", model, residuals.back()));
    for (const std::string& warning : record.warnings) {
      if (std::ranges::count(row.warnings, warning) == 0) row.warnings.push_back(warning);
    }
  }
  row.fields.set("runs", fmt::format("{}", fmt::join(ids, " ")));
  row.fields.set("residuals_tps", fmt::format("{}", fmt::join(residuals, " ")));
  if (const auto doubt = fit.doubt()) row.warnings.push_back(*doubt);
  if (fit.left_out > 0)
    row.warnings.push_back(counted(fit.left_out, "run") +
                           " left out, for a failure or for want of the model's size");
  if (fit.roof_gbps && fit.bytes_per_s.value > *fit.roof_gbps * 1e9)
    row.warnings.emplace_back(
        "it is above the roof: the models fit in a cache, or a token does not read all of one");
  const RunRecord& first = *fit.points.front().record;
  table.notes.push_back(
      fmt::format("{}: {}{}{}{}; residuals in tokens a second: {}", fit.device,
                  row.fields.text("cpu_model"), fit.runtime.empty() ? "" : ", ", fit.runtime,
                  first.origin ? fmt::format("; imported from {}{}", first.origin->format,
                                             fit.roof_gbps ? ", which states the roof" : "")
                               : "",
                  fmt::join(described, ", ")));
}

}  // namespace

Table decode_table(std::span<const DecodeFit> fits) {
  Table table{.of_records = false, .caption = "Decode rate as a bandwidth over the model's bytes"};
  for (const DecodeFit& fit : fits) add_fit(table, fit);
  table.columns.push_back(identity_column("device", false));
  if (std::ranges::any_of(fits, &DecodeFit::on_gpu))
    table.columns.push_back(text_column("on", "processor"));
  if (std::ranges::adjacent_find(fits, {}, &DecodeFit::device) != fits.end())
    table.columns.push_back(text_column("runtime", "runtime"));
  add_estimate_columns(table, "GB/s", "bandwidth", "_gbps", 1);
  table.columns.insert(
      table.columns.end(),
      {number_column("R²", "r2", [](double value) { return fmt::format("{:.3f}", value); }),
       number_column("points", "points", whole), text_column("bytes", "bytes_counted"),
       number_column("roof (GB/s)", "roof_gbps"),
       number_column("of roof", "fraction_of_roof", percentage)});
  return table;
}

Table decode_runs_table(std::span<const DecodeFit> fits) {
  Table table{.caption = "The runs of the decode fit"};
  std::vector<const RunRecord*> records;
  for (const DecodeFit& fit : fits) {
    for (const DecodeFit::Point& point : fit.points) {
      records.push_back(point.record);
      Fields& fields = table.rows
                           .emplace_back(row_of(*point.record, {"decode_tps", "decode_lo_tps",
                                                                "decode_hi_tps", "runtime"}))
                           .fields;
      fields.set("bytes_counted", fit.bytes_counted);
      fields.set("model_bytes", point.record->metrics.integer(fit.bytes_counted + "_bytes"));
      fields.set("fitted_tps", fit.fitted(point));
      fields.set("residual_tps", point.tokens_per_s - fit.fitted(point));
    }
  }
  table.columns = {number_column("MB", "model_bytes", significant, 1e-6),
                   text_column("bytes", "bytes_counted")};
  add_estimate_columns(table, "tokens a second", "decode", "_tps", 1);
  table.columns.push_back(number_column("fitted", "fitted_tps"));
  table.columns.push_back(number_column("residual", "residual_tps"));
  describe_runs(table, records);
  return table;
}

}  // namespace labbench
