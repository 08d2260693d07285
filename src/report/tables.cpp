#include "src/report/tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "agent/protocol/text.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/pivot.h"
#include "analysis/tables/run_rows.h"

namespace labbench {
namespace {

using Names = std::vector<std::string>;

Table warnings_table(std::span<const Table> tables) {
  std::map<std::string, std::set<std::string>> runs;
  for (const Table& table : tables) {
    for (const Row& row : table.of_records ? std::span(table.rows) : std::span<const Row>()) {
      for (const std::string& remark : remarks_on(row)) runs[remark].insert(row.fields.text("id"));
    }
  }
  Table table{.caption = "Warnings and failures",
              .columns = {number_column("runs", "runs", whole), text_column("what", "what")}};
  for (const auto& [remark, ids] : runs) {
    Fields& fields = table.rows.emplace_back().fields;
    fields.set("runs", std::int64_t{std::ssize(ids)});
    fields.set("what", remark);
  }
  return table;
}

std::vector<Table> main_tables(const ReportItem& item, std::span<const Entry> entries,
                               Reader reader) {
  Names names{"roofline", "command", "llama.cpp", "latency", "onnxruntime"};
  if (reader == Reader::browser)
    names.insert(names.end(), {"speedup", "scaling", "parity", "decode"});
  std::vector<Table> tables;
  for (const std::string& name : names)
    tables.push_back(named_table(name, entries, item.fit == "all"));
  if (reader != Reader::program) {
    tables.push_back(energy_table(
        entries_where(entries, [](const RunRecord& it) { return it.metrics.has("energy_j"); })));
    tables.push_back(start_table(entries_where(entries, [](const RunRecord& it) {
      return !it.spec.command && it.spec.parameters.has("start");
    })));
  }
  if (reader == Reader::browser)
    tables.insert(tables.begin(), {devices_table(entries), warnings_table(tables)});
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  if (tables.empty()) return {roofline_table(entries)};
  while (reader == Reader::program && tables.size() > 1) {
    std::ranges::move(tables[1].rows, std::back_inserter(tables.front().rows));
    tables.erase(tables.begin() + 1);
  }
  return tables;
}

std::set<std::string> fields_in(const Table& table) {
  std::set<std::string> names;
  for (const Row& row : table.rows) {
    for (const auto& [name, value] : row.fields) names.insert(name);
  }
  return names;
}

std::string known_field(std::string_view what, std::string_view typed,
                        const std::set<std::string>& names) {
  const std::string name = lower_case(trimmed(typed));
  for (const char* unit : {"", "_s", "_j", "_tps"}) {
    if (names.contains(name + unit)) return name + unit;
  }
  throw InputError(fmt::format("{}: no run has {}; {}", what, in_quotes(name),
                               suggestion(name, {names.begin(), names.end()})));
}

// The rows to take a metric from.
Table source_of(const ReportItem& item, std::span<const Entry> entries) {
  const std::string metric = lower_case(item.metric);
  if (item.table != "main") return named_table(item.table, entries, item.fit == "all");
  if (metric == "speedup") return speedup_table(entries);
  if (metric == "bandwidth_gbps" || metric == "r2")
    return named_table("decode", entries, item.fit == "all");
  const bool is_of_roof =
      metric == "dram_gbps" || (metric.starts_with("peak_") && metric.ends_with("gflops"));
  const auto belongs = [&](const RunRecord& it) {
    return (it.spec.workload == kRoofWorkload) == is_of_roof;
  };
  return metrics_table(entries_where(entries, belongs), "Runs");
}

std::string metric_of(const ReportItem& item, const Table& source) {
  const bool has_ratio = item.table == "speedup" || item.table == "scaling";
  return known_field("metric",
                     !item.metric.empty() ? item.metric
                     : has_ratio          ? "speedup"
                                          : "time_s",
                     fields_in(source));
}

Table own_table(const ReportItem& item, std::span<const Entry> entries) {
  const Table source = source_of(item, entries);
  if (!source.of_records)
    throw InputError("that table's rows are not runs, so it cannot be rearranged");
  const std::set<std::string> names = fields_in(source);
  std::set<std::string> used;
  const auto read = [&](const char* what, const Names& texts) {
    Names fields;
    for (const std::string& text : texts) {
      for (const std::string_view part : split(text, ',')) {
        if (!used.insert(fields.emplace_back(known_field(what, part, names))).second)
          throw InputError(fields.back() + " is named twice in the rows and columns");
      }
    }
    return fields;
  };
  const Names rows = read("rows", item.rows);
  return pivot(source, rows, read("columns", item.columns), metric_of(item, source));
}

}  // namespace

std::vector<Table> make_tables(const ReportItem& item, std::span<const Entry> entries,
                               Reader reader) {
  std::vector<Table> tables;
  if (!item.rows.empty() || !item.columns.empty() || !item.metric.empty()) {
    tables.push_back(own_table(item, entries));
  } else if (item.table == "main") {
    tables = main_tables(item, entries, reader);
  } else {
    tables.push_back(named_table(item.table, entries, item.fit == "all"));
  }
  for (Table& table : tables) {
    table.form =
        static_cast<Table::Form>(std::ranges::find(form_names(), item.form) - form_names().begin());
    if (!item.caption.empty()) table.caption.replace(0, table.caption.find(": "), item.caption);
  }
  tables.front().label = read_identifier("the label", item.label);
  return tables;
}

std::vector<Macro> make_macros(const ReportItem& item, std::span<const Entry> entries) {
  Table source = source_of(item, entries);
  const Names varying = source.of_records ? varying_fields(source.rows) : Names{"device"};
  if (!item.name.empty() && source.rows.size() != 1) {
    throw InputError(
        source.rows.empty()
            ? "no run has that figure"
            : fmt::format("it matches {}; choose one by {} in `where`",
                          counted(source.rows.size(), "row"),
                          fmt::join(varying.empty() ? Names{"campaign or id"} : varying, ", ")));
  }
  if (!item.name.empty() && source.rows.front().fields.has("detail"))
    throw InputError("its run has no figure: " + remarks_on(source.rows.front()).back());
  const std::string metric = metric_of(item, source);
  std::vector<Macro> macros;
  std::set<std::string> taken;
  for (Row& row : source.rows) {
    if (!row.fields.has(metric)) continue;
    std::string name =
        item.name.empty() ? macro_name(metric + " " + title_of(row.fields, varying)) : item.name;
    if (!taken.insert(name).second)
      name += macro_name("run " + text_of(row.fields, "id") + text_of(row.fields, "baseline"));
    macros.push_back({name, metric, std::move(row)});
  }
  return macros;
}

}  // namespace labbench
