#include "analysis/tables/pivot.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "analysis/series.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/identity.h"

namespace labbench {
namespace {

using Names = std::vector<std::string>;

Names joined(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// As it would stand within a sentence. A program's own metric keeps its name.
std::string words_for(const std::string& metric) {
  static const std::map<std::string, std::string> kWords{
      {"time_s", "time"},
      {"prepare_s", "time to prepare"},
      {"load_s", "time to load"},
      {"first_call_s", "time of the first call"},
      {"cpu_s", "CPU time"},
      {"ttft_s", "time to the first token"},
      {"itl_s", "time between tokens"},
      {"speedup", "speed-up"},
      {"gflops", "GFLOP/s"},
      {"useful_gflops", "useful GFLOP/s"},
      {"gbps", "GB/s"},
      {"roof_fraction", "share of the roof"},
      {"decode_tps", "decoded tokens a second"},
      {"prefill_tps", "prompt tokens a second"},
      {"energy_j", "energy"},
      {"power_w", "power in watts"},
      {"peak_memory_bytes", "peak memory in bytes"}};
  const auto found = kWords.find(metric);
  return found == kWords.end() ? metric : found->second;
}

// "Time by batch, sparsity and kernel"
std::string title_for(const std::string& metric, const Names& keys) {
  std::string title = words_for(metric);
  if (title != metric) title[0] = static_cast<char>(std::toupper(title[0]));
  for (const std::string& key : keys)
    title += (&key == keys.data() ? " by " : &key == &keys.back() ? " and " : ", ") + key;
  return title;
}

bool has_collision(const Table& runs, const Names& names) {
  std::set<std::string> keys;
  return !std::ranges::all_of(
      runs.rows, [&](const Row& row) { return keys.insert(key_of(row.fields, names)).second; });
}

void complete(const Table& runs, Names& rows, Names& columns) {
  const Names asked = joined(rows, columns);
  const Names across = columns;
  for (const std::string& name : varying_fields(runs.rows)) {
    if (std::ranges::count(asked, name) > 0) continue;
    const bool is_alias = name == "model" || name == "layer" ||
                          (name == "shape" && std::ranges::count(asked, "layer") > 0);
    if (is_alias && is_determined(runs.rows, name, asked)) continue;
    (!across.empty() && is_determined(runs.rows, name, across) ? columns : rows).push_back(name);
  }
  for (const char* name : {"baseline", "campaign", "id"}) {
    if (!is_determined(runs.rows, name, joined(rows, columns)) &&
        has_collision(runs, joined(rows, columns)))
      rows.emplace_back(name);
  }
}

void fill_cell(Row& row, const Row& run, const EstimateFields& from, const std::string& title) {
  const EstimateFields to(title, "");
  for (const auto member : {&EstimateFields::value, &EstimateFields::low, &EstimateFields::high}) {
    if (const Value* value = run.fields.find(from.*member)) row.fields.set(to.*member, *value);
  }
  for (const char* name : {"id", "status"}) {
    if (const Value* value = run.fields.find(name)) row.fields.set(title + "_" + name, *value);
  }
  const Names remarks = remarks_on(run);
  if (!remarks.empty())
    row.fields.set(title + "_notes", fmt::format("{}", fmt::join(remarks, " | ")));
  row.marks[title].remarks = remarks;
}

void add_columns(Table& table, const std::string& header, const std::string& title, double scale) {
  const EstimateFields names(title, "");
  const auto value = [=](const Fields& row) -> std::string {
    if (const Value* held = row.find(title))
      return holds_alternative<std::string>(*held) ? to_text(*held)
                                                   : names.print(row, title, scale);
    const std::string status = text_of(row, title + "_status");
    return status.empty() || status == "ok" ? std::string(kNoValue) : status;
  };
  table.columns.push_back({header, true, value, title});
  if (!any_row_has(table, names.low)) return;
  const auto spread = [=](const Fields& row) {
    if (!row.has(names.high) || row.number(title) == 0) return std::string(kNoValue);
    return percentage(std::abs(row.number(names.high) / row.number(title) - 1));
  };
  table.columns.push_back({"±", true, spread, "", Column::Role::with_previous});
}

}  // namespace

Table pivot(const Table& runs, Names rows, Names columns, const std::string& metric) {
  const bool has_one_header = columns.size() == 1;
  complete(runs, rows, columns);
  const Unit unit = unit_of_metric(runs, metric);
  const std::size_t constants = runs.caption.find(": ");
  Table table{.of_records = false,
              .caption = title_for(metric, joined(rows, columns)) +
                         (constants == std::string::npos ? "" : runs.caption.substr(constants)),
              .notes = runs.notes};
  std::map<std::string, std::size_t> places;
  std::vector<std::pair<std::string, std::string>> headers;  // and the names of their fields
  for (const Row& run : runs.rows) {
    const auto [place, is_new] = places.try_emplace(key_of(run.fields, rows), places.size());
    if (is_new) table.rows.emplace_back();
    Row& row = table.rows[place->second];
    for (const std::string& name : rows) {
      if (const Value* value = run.fields.find(name)) row.fields.set(name, *value);
    }
    std::string title = metric;
    for (const std::string& name : columns) title += " " + name + "=" + text_of(run.fields, name);
    if (std::ranges::count(headers, title, &decltype(headers)::value_type::second) == 0) {
      const std::string header = title_of(run.fields, columns);
      headers.emplace_back(columns.empty()                    ? words_for(metric)
                           : header.empty() && has_one_header ? "no " + columns.front()
                                                              : header,
                           title);
    }
    fill_cell(row, run, EstimateFields::of(metric), title);
  }
  for (const std::string& name : rows) {
    const Value* first = table.rows.empty() ? nullptr : table.rows.front().fields.find(name);
    table.columns.push_back(
        identity_column(name, first != nullptr && !holds_alternative<std::string>(*first)));
  }
  for (const auto& [header, title] : headers)
    add_columns(table, unit.name.empty() ? header : fmt::format("{} ({})", header, unit.name),
                title, unit.scale);
  if (std::ranges::count(table.columns, "±", &Column::header) > 0)
    table.notes.insert(table.notes.begin(), "±: the wider side of the 95% interval");
  if (!is_determined(runs.rows, "baseline", {}) &&
      std::ranges::count(joined(rows, columns), "baseline") == 0) {
    table.notes.emplace_back(
        "the baselines differ from cell to cell; add baseline to the rows to see them");
  } else if (!runs.rows.empty() && runs.rows.front().fields.has("baseline") &&
             is_determined(runs.rows, "baseline", {})) {
    table.caption += (constants == std::string::npos ? ": against " : ", against ") +
                     runs.rows.front().fields.text("baseline");
  }
  const auto higher =
      metric == "speedup" || metric == "roof_fraction" ? true : is_better_when_higher(metric);
  for (Row& row : higher ? std::span(table.rows) : std::span<Row>()) {
    std::vector<std::pair<Row*, EstimateFields>> rivals;
    for (const auto& [header, title] : headers) {
      if (row.fields.has(title)) rivals.emplace_back(&row, EstimateFields(title, ""));
    }
    mark_best(rivals, *higher);
  }
  return table;
}

}  // namespace labbench
