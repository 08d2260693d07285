#include "src/report/paper.h"

#include <fmt/format.h>

#include "analysis/formats/formats.h"
#include "src/bundle/bundle.h"
#include "src/campaign/results_folder.h"
#include "src/report/campaigns.h"
#include "src/report/plots.h"
#include "src/report/tables.h"
#include "src/sweep/stored_sweep.h"
#include "src/sweep/sweep_file.h"
#include "src/system/files.h"
#include "src/system/say.h"

namespace labbench {

namespace fs = std::filesystem;

namespace {

void note_if_edited(const fs::path& sweep_file, const yaml::Node& root, const fs::path& campaign) {
  const fs::path stored = ResultsFolder(campaign).own("sweep.yaml");
  const auto text = read_if_there(stored);
  if (!text || measure_the_same(*yaml::parse(*text, stored), root)) return;
  say(sweep_file.string() +
      " has changed since it was last run; these are the runs that it had then");
}

}  // namespace

fs::path write_paper_parts(const fs::path& sweep_file, const fs::path& other_folder) {
  const yaml::NodePointer root = yaml::load(sweep_file);
  const fs::path base = sweep_file.parent_path();
  // A stranger's file does not get to say where anything is written.
  const bool is_bundled =
      fs::exists(base / kBundledIndex) && sweep_file.filename() == kBundledSweep;
  const fs::path output = is_bundled ? base / "." : output_of(*root, sweep_file);
  ReportSection section = read_report_section(*root);
  if (root->find("report") == nullptr)
    throw InputError(fmt::format("{} has no `report:`; add one, or report on its folder {}",
                                 sweep_file.string(), output.string()));
  if (is_bundled && !section.campaigns.empty()) {
    throw InputError(
        sweep_file.string() +
        " also reports on other campaigns, which a bundle does not hold; copy the file "
        "out, and point its `output` and `campaigns` at their bundles");
  }
  section.campaigns.insert(section.campaigns.begin(),
                           output.lexically_proximate(base.empty() ? "." : base));
  const Campaigns campaigns(section.campaigns, base);
  note_if_edited(sweep_file, *root, output);
  if (!campaigns.is_readable())
    throw std::runtime_error("nothing is written while a record cannot be read");

  const fs::path folder = !other_folder.empty() ? other_folder
                          : is_bundled          ? output_folder({}, "report")
                          : section.folder.empty()
                              ? output / ".." / (output.filename() += "-report")
                              : base / section.folder;
  fs::create_directories(folder);
  const TemporaryFolder draft(folder / ".draft");
  const auto for_each = [&](const char* noun, const std::vector<ReportItem>& items,
                            const auto& make) {
    for (const ReportItem& item : items) {
      try {
        make(item, &items == &section.macros ? campaigns.with_missing_where(item.where)
                                             : campaigns.where(item.where, item.table));
      } catch (const InputError& error) {
        throw InputError(
            fmt::format("{}: the {} {}: {}", sweep_file.string(), noun, item.name, error.what()));
      }
    }
  };
  for_each("table", section.tables, [&](const ReportItem& item, const std::vector<Entry>& entries) {
    std::string text;
    for (const Table& table : make_tables(item, entries, Reader::person)) {
      if (table.rows.empty()) throw InputError("it has no rows");
      text += to_latex(table);
    }
    write_whole(draft.path() / (item.name + ".tex"), text);
  });
  for_each("figure", section.figures,
           [&](const ReportItem& item, const std::vector<Entry>& entries) {
             draw(make_figure(item, entries), draft.path(), item.name, kImageFormats);
           });
  std::vector<Macro> macros;
  for_each("macro", section.macros, [&](const ReportItem& item, const std::vector<Entry>& entries) {
    const Macro& macro = macros.emplace_back(make_macros(item, entries).at(0));
    for (const std::string& warning : macro.row.warnings)
      say(fmt::format("the macro {}: {}", item.name, warning));
  });
  write_whole(draft.path() / "macros.tex", to_latex_macros(macros));
  write_whole(draft.path() / "macros.csv", to_csv(ledger_of(macros)));
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(draft.path()), {}))
    fs::rename(file, folder / file.filename());
  return folder.lexically_normal();
}

}  // namespace labbench
