#include "src/report/tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "agent/protocol/text.h"
#include "analysis/command_metrics.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/identity.h"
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

std::string metric_of(const ReportItem& item, const std::set<std::string>& names) {
  const bool has_ratio = item.table == "speedup" || item.table == "scaling";
  return known_field("metric",
                     !item.metric.empty() ? item.metric
                     : has_ratio          ? "speedup"
                                          : "time_s",
                     names);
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
  return pivot(source, rows, read("columns", item.columns), metric_of(item, names));
}

// What all rows share follows the table's own title. Under a user's caption it becomes a note.
void set_caption(Table& table, const std::string& caption) {
  if (const std::size_t colon = table.caption.find(": "); colon != std::string::npos)
    table.notes.insert(table.notes.begin(), "throughout" + table.caption.substr(colon));
  table.caption = caption;
}

std::string kind_of(const RunSpec& spec) {
  return spec.workload + " " + text_of(spec.parameters, "mode");
}

// The runs that have the metric, or might have had it. One that failed or is missing counts unless
// its program, or the sound runs of its kind, show that it could not have.
std::set<std::string> runs_meant_by(const std::string& metric, std::span<const Entry> entries) {
  const auto accounts_for_it = [&](const RunRecord& it) {
    return it.metrics.has(metric) || it.absent.has(metric);
  };
  std::map<std::string, bool> kinds;
  for (const Entry& entry : entries) {
    if (entry.record->status == Status::ok)
      kinds[kind_of(entry.record->spec)] |= accounts_for_it(*entry.record);
  }
  const auto is_meant = [&](const RunRecord& it) {
    if (it.status == Status::ok) return accounts_for_it(it);
    if (is_reserved_name(metric)) return true;
    if (it.spec.command) {
      return std::ranges::any_of(it.spec.command->metrics, [&](const MetricRule& rule) {
        return metric == rule.name || metric == rule.name + "_lo" || metric == rule.name + "_hi";
      });
    }
    // Programs differ, and the stand-in for a missing one does not say what it would report.
    const auto kind = kinds.find(kind_of(it.spec));
    return kind == kinds.end() || kind->second || it.spec.workload == "command";
  };
  std::set<std::string> ids;
  for (const Entry& entry : entries) {
    if (is_meant(*entry.record)) ids.insert(entry.record->spec.id);
  }
  return ids;
}

// Leaves the rows that a macro of the item's metric could stand for, and returns that metric.
std::string narrow(Table& source, const ReportItem& item, std::span<const Entry> entries) {
  std::set<std::string> names = fields_in(source);
  for (const Entry& entry : entries) {
    if (!entry.record->spec.command) continue;
    for (const MetricRule& rule : entry.record->spec.command->metrics) names.insert(rule.name);
  }
  std::string metric = metric_of(item, names);
  // What a table works out itself, such as a speed-up, any of its rows could have had.
  const bool is_of_records = std::ranges::any_of(entries, [&](const Entry& entry) {
    return entry.record->metrics.has(metric) || entry.record->absent.has(metric);
  });
  if (!source.of_records || (!is_of_records && any_row_has(source, metric))) return metric;
  const std::set<std::string> meant = runs_meant_by(metric, entries);
  std::erase_if(source.rows, [&](const Row& row) {
    return !row.fields.has(metric) && !meant.contains(row.fields.text("id"));
  });
  return metric;
}

[[noreturn]] void refuse_for_want_of_figure(const Table& source) {
  const Names remarks = source.rows.empty() ? Names() : remarks_on(source.rows.front());
  throw InputError(remarks.empty() ? "no run has that figure"
                                   : "its run has no figure: " + remarks.back());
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
    if (!item.caption.empty()) set_caption(table, item.caption);
  }
  tables.front().label = read_identifier("the label", item.label);
  return tables;
}

std::vector<Macro> make_macros(const ReportItem& item, std::span<const Entry> entries) {
  Table source = source_of(item, entries);
  const auto has_failed = [](const Row& row) { return row.fields.has("detail"); };
  if (std::ranges::all_of(source.rows, has_failed)) refuse_for_want_of_figure(source);
  const std::string metric = narrow(source, item, entries);
  if (!any_row_has(source, metric)) refuse_for_want_of_figure(source);
  const Names varying = source.of_records ? telling_fields(source.rows) : Names{"device"};
  if (!item.name.empty() && source.rows.size() != 1) {
    const auto lacking =
        std::ranges::count_if(source.rows, [&](const Row& row) { return !row.fields.has(metric); });
    throw InputError(fmt::format(
        "it matches {}{}; choose one by {} in `where`", counted(source.rows.size(), "row"),
        lacking == 0 ? "" : fmt::format(", of which {} failed to give it", lacking),
        fmt::join(varying.empty() ? Names{"campaign or id"} : varying, ", ")));
  }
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
