// For libFuzzer: each input is read as a record and as another tool's results, and is reported on.

#include <cstdint>

#include "analysis/figures/figure.h"
#include "analysis/formats/formats.h"
#include "analysis/formats/gbench.h"
#include "analysis/imports/imports.h"
#include "analysis/metrics.h"
#include "src/bundle/reproduction.h"

namespace labbench {
namespace {

void attempt(const auto& step) try { step(); } catch (const std::exception&) {
  return;
}

void report_on(RunRecord record) {
  const std::vector<Entry> entries{{&record}};
  for (const std::string& name : names_of_tables()) {
    attempt([&] {
      const Table table = named_table(name, entries, false);
      for (const auto format : {to_plain_text, to_latex, to_csv}) format(table);
    });
  }
  for (const std::string& name : names_of_figures())
    attempt([&] {
      gnuplot_script(named_figure(name, entries, false), "a", std::vector<std::string>{"svg"});
    });
  attempt([&] { to_google_benchmark(entries); });
  attempt([&] { needs_for_trust(record.spec); });
  attempt([&] { inputs_of(record); });
  attempt([&] { run_id(record.spec); });
  derive_metrics(record);
}

}  // namespace
}  // namespace labbench

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace labbench;
  const std::string text(reinterpret_cast<const char*>(data), size);
  attempt([&] { report_on(parse_record(text)); });
  attempt([&] {
    for (const RunRecord& record : import_records(text, "a.json").records) report_on(record);
  });
  return 0;
}
