#include "analysis/tables/reproduction_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "agent/protocol/model_spec.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/identity.h"
#include "analysis/tables/run_rows.h"

namespace labbench {
namespace {

struct Compared {
  EstimateFields now;
  std::string stem;
  bool is_time = false;

  [[nodiscard]] std::string then() const { return "original_" + now.value; }
  [[nodiscard]] std::string ratio() const { return stem + "_ratio"; }
};

const Compared kTime{{"time", "_s"}, "time", true};

// What the run was made to measure, with the most telling first.
std::vector<Compared> compared_in(const RunRecord& record) {
  std::vector<Compared> all;
  if (record.spec.command) {
    for (const MetricRule& rule : record.spec.command->metrics)
      all.push_back({{rule.name, ""}, rule.name});
    all.push_back(kTime);
  } else if (record.spec.parameters.is("mode", "latency")) {
    all = {{{"ttft", "_s"}, "ttft", true}, {{"itl", "_s"}, "itl", true}};
  } else if (record.spec.workload == kLlamaWorkload) {
    all = {{{"decode", "_tps"}, "decode"}, {{"prefill", "_tps"}, "prefill"}};
  }
  std::erase_if(all, [&](const Compared& it) { return !record.metrics.has(it.now.value); });
  return all.empty() ? std::vector{kTime} : all;
}

void set_figures(Fields& row, const Compared& it, const Fields& before, const Fields& now) {
  const double then = before.number(it.now.value);
  row.set(it.then(), then);
  for (const std::string& name : {it.now.value, it.now.low, it.now.high}) {
    if (const Value* value = now.find(name)) row.set(name, *value);
  }
  if (now.has(it.now.value) && then != 0) row.set(it.ratio(), now.number(it.now.value) / then);
}

// Rows differ in what they compare, so each names its own.
class Cells {
 public:
  Cells(std::map<std::string, std::vector<Compared>> by_id, Unit time)
      : by_id_(std::move(by_id)), time_(std::move(time)) {}

  [[nodiscard]] std::string metric(const Fields& row) const { return name_of(first(row)); }

  [[nodiscard]] std::string then(const Fields& row) const {
    return plain(row, first(row).then(), scale_of(first(row)));
  }

  [[nodiscard]] std::string now(const Fields& row) const {
    const Compared& it = first(row);
    if (row.has(it.now.value)) return it.now.print(row, it.now.value, scale_of(it));
    return row.is("status", "ok") ? std::string(kNoValue) : row.text("status");
  }

  [[nodiscard]] std::string interval(const Fields& row) const {
    const Compared& it = first(row);
    if (!it.now.has_interval(row)) return std::string(kNoValue);
    return fmt::format("[{}, {}]", it.now.print(row, it.now.low, scale_of(it)),
                       it.now.print(row, it.now.high, scale_of(it)));
  }

  [[nodiscard]] std::string ratio(const Fields& row) const {
    return plain(row, first(row).ratio(), 1);
  }

  [[nodiscard]] std::string others(const Fields& row) const {
    std::vector<std::string> parts;
    for (const Compared& it : std::span(by_id_.at(row.text("id"))).subspan(1)) {
      parts.push_back(fmt::format("{} {}, {}", name_of(it), plain(row, it.then(), scale_of(it)),
                                  plain(row, it.now.value, scale_of(it))));
    }
    return parts.empty() ? std::string(kNoValue) : fmt::format("{}", fmt::join(parts, "; "));
  }

 private:
  static std::string plain(const Fields& row, const std::string& field, double scale) {
    return row.has(field) ? significant(row.number(field) * scale) : std::string(kNoValue);
  }
  [[nodiscard]] const Compared& first(const Fields& row) const {
    return by_id_.at(row.text("id")).front();
  }
  [[nodiscard]] double scale_of(const Compared& it) const { return it.is_time ? time_.scale : 1; }
  [[nodiscard]] std::string name_of(const Compared& it) const {
    return it.is_time ? fmt::format("{} ({})", it.stem, time_.name) : it.now.value;
  }

  std::map<std::string, std::vector<Compared>> by_id_;
  Unit time_;
};

void add_figure_columns(Table& table, std::span<const RunRecord* const> originals) {
  std::map<std::string, std::vector<Compared>> by_id;
  bool has_others = false;
  for (const RunRecord* record : originals)
    has_others |= (by_id[record->spec.id] = compared_in(*record)).size() > 1;
  const auto cells =
      std::make_shared<const Cells>(std::move(by_id), unit_for(table, kTime.then(), "s"));
  const auto add = [&](const char* header, bool numeric,
                       std::string (Cells::*cell)(const Fields&) const) -> Column& {
    return table.columns.emplace_back(
        Column{header, numeric, [=](const Fields& row) { return ((*cells).*cell)(row); }});
  };
  add("metric", false, &Cells::metric).role = Column::Role::key;
  add("then", true, &Cells::then);
  add("now", true, &Cells::now);
  add("95% interval", true, &Cells::interval).role = Column::Role::with_previous;
  add("now / then", true, &Cells::ratio);
  if (has_others) add("others: then, now", false, &Cells::others);
}

}  // namespace

Table reproduction_table(std::span<const RunRecord* const> originals,
                         std::span<const RunRecord* const> again) {
  Table table{.caption = "Reproduced on " + again.front()->spec.device};
  std::vector<const RunSpec*> specs;
  std::set<std::string> machines;
  for (std::size_t at = 0; at < originals.size(); ++at) {
    const RunRecord& before = *originals[at];
    const RunRecord& now = *again[at];
    specs.push_back(&before.spec);
    Fields& fields = table.rows.emplace_back(Row{identity_of(before.spec), now.warnings}).fields;
    const Fields outcome = row_of(now, {}).fields;
    for (const char* name : {"status", "reason", "detail"}) {
      if (const Value* value = outcome.find(name)) fields.set(name, *value);
    }
    fields.set("reproduced_id", now.spec.id);
    set_figures(fields, kTime, before.metrics, now.metrics);
    for (const Compared& it : compared_in(before))
      set_figures(fields, it, before.metrics, now.metrics);
    if (now.status != Status::ok) continue;
    if (before.metrics.has("output_sha256") && now.metrics.has("output_sha256"))
      fields.set("bits", now.metrics.is("output_sha256", before.metrics.text("output_sha256"))
                             ? "match"
                             : "differ");
    machines.insert(
        fmt::format("then: {} was {}", before.spec.device, before.environment.value().cpu_model));
    machines.insert(
        fmt::format("now: {} is {}", now.spec.device, now.environment.value().cpu_model));
  }
  add_identity_columns(table, specs);
  const std::vector<std::string> varying = varying_fields(table.rows);
  const std::vector<std::string> telling = telling_fields(table.rows);
  std::erase_if(table.columns, [&](const Column& column) {
    return std::ranges::count(varying, column.header) > std::ranges::count(telling, column.header);
  });
  if (any_row_has(table, "bits")) table.columns.push_back(text_column("bits", "bits"));
  add_figure_columns(table, originals);
  table.notes.assign(machines.rbegin(), machines.rend());
  return table;
}

}  // namespace labbench
