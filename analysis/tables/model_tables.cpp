#include <fmt/format.h>

#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "analysis/tables/tables.h"

namespace labbench {
namespace {

// Leaves out the columns that no row has a figure for.
class ModelTable {
 public:
  ModelTable(std::string caption, std::span<const Entry> entries, std::string_view workload,
             bool is_served = false) {
    const auto belongs = [&](const RunRecord& it) {
      return it.spec.workload == workload && it.spec.parameters.is("mode", "latency") == is_served;
    };
    table_ = metrics_table(entries_where(entries, belongs), std::move(caption));
  }

  // The first of these shows the status of a run that is not `ok`, so it is always there.
  ModelTable& estimate(const std::string& header, const std::string& stem,
                       const std::string& suffix) {
    if (has_estimate_ && !has(stem + suffix)) return *this;
    has_estimate_ = true;
    const Unit unit = suffix == "_s" ? unit_for(table_, stem + suffix, "s") : Unit{"", 1};
    add_estimate_columns(table_,
                         unit.name.empty() ? header : fmt::format("{} ({})", header, unit.name),
                         stem, suffix, unit.scale);
    if (!has(stem + "_lo" + suffix)) table_.columns.pop_back();
    return *this;
  }

  // In the unit of the field `like`.
  ModelTable& time(const std::string& header, const std::string& field, const std::string& like) {
    const Unit unit = unit_for(table_, like, "s");
    if (has(field))
      table_.columns.push_back(
          number_column(fmt::format("{} ({})", header, unit.name), field, significant, unit.scale));
    return *this;
  }

  Table finish() {
    time("load", "load_s", "load_s");
    if (has("peak_memory_bytes"))
      table_.columns.push_back(
          number_column("peak memory (MiB)", "peak_memory_bytes", significant, 0x1p-20));
    if (has("output_sha256")) {
      table_.columns.push_back({"output", false, [](const Fields& row) {
                                  return row.has("output_sha256")
                                             ? row.text("output_sha256").substr(0, 8)
                                             : std::string(kNoValue);
                                }});
    }
    return std::move(table_);
  }

 private:
  [[nodiscard]] bool has(const std::string& field) const { return any_row_has(table_, field); }

  Table table_;
  bool has_estimate_ = false;
};

}  // namespace

Table llama_table(std::span<const Entry> entries) {
  return ModelTable("Tokens a second", entries, kLlamaWorkload)
      .estimate("decode", "decode", "_tps")
      .estimate("prefill", "prefill", "_tps")
      .finish();
}

Table latency_table(std::span<const Entry> entries) {
  return ModelTable("Latency of a server", entries, kLlamaWorkload, true)
      .estimate("first token", "ttft", "_s")
      .estimate("between tokens", "itl", "_s")
      .time("p95", "itl_p95_s", "itl_s")
      .finish();
}

Table onnx_table(std::span<const Entry> entries) {
  return ModelTable("Networks", entries, kOnnxWorkload)
      .estimate("time", "time", "_s")
      .time("p50", "time_p50_s", "time_s")
      .time("p95", "time_p95_s", "time_s")
      .time("p99", "time_p99_s", "time_s")
      .estimate("items a second", "throughput", "")
      .time("first call", "first_call_s", "time_s")
      .finish();
}

}  // namespace labbench
