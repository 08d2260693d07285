// The commands that turn stored records into rows and figures.

#include <fmt/format.h>

#include "analysis/formats/gbench.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/report/campaigns.h"
#include "src/report/paper.h"
#include "src/report/plots.h"
#include "src/report/tables.h"
#include "src/system/files.h"
#include "src/system/say.h"

namespace labbench::cli {

int report(const Arguments& arguments) {
  const ReportItem& item = arguments.item;
  if (std::filesystem::is_regular_file(arguments.folders.front())) {
    if (arguments.folders.size() > 1 || !arguments.where.empty() || arguments.format != "text" ||
        item != ReportItem())
      throw InputError(
          "a sweep file's `report:` says what to write; these options are for a campaign's folder");
    say("the tables, figures and macros are in " +
        write_paper_parts(arguments.folders.front(), arguments.output).string());
    return kDone;
  }
  if (!arguments.output.empty())
    throw InputError("--output is for a sweep file's `report:`; redirect a table with >");
  const Campaigns campaigns(arguments.folders);
  const std::vector<Entry> entries = campaigns.where(arguments.where, item.table);
  if (!arguments.macros) {
    print_table(arguments, entries);
  } else if (is_for_programs(arguments.format)) {
    print(ledger_of(make_macros(item, entries)), arguments.format);
  } else {
    print(to_latex_macros(make_macros(item, entries)));
  }
  return campaigns.is_readable() ? kDone : kFailed;
}

int export_rows(const Arguments& arguments) {
  const Campaigns campaigns(arguments.folders);
  const std::vector<Entry> entries = campaigns.where(arguments.where);
  if (arguments.format == "gbench") {
    print(to_google_benchmark(entries));
  } else {
    print(export_table(entries), arguments.format);
  }
  return campaigns.is_readable() ? kDone : kFailed;
}

int plot(const Arguments& arguments) {
  const Campaigns campaigns(arguments.folders);
  const std::vector<Entry> entries = campaigns.where(arguments.where);
  const std::filesystem::path folder = output_folder(arguments.output, "figures");
  const bool draws_all = arguments.item.plot.empty();
  int drawn = 0;
  for (const std::string& name : draws_all ? plot_names() : std::vector{arguments.item.plot}) {
    const Figure figure = make_figure({.plot = name, .fit = arguments.item.fit}, entries);
    if (draws_all && figure.series.empty()) continue;
    try {
      draw(figure, folder, name,
           arguments.format == "all" ? kImageFormats : std::vector{arguments.format});
      say(fmt::format("{}: {}", (folder / name).string(), figure.caption));
      ++drawn;
    } catch (const InputError& error) {
      say(fmt::format("{} is not drawn: {}", name, error.what()));
    }
  }
  if (drawn == 0) throw InputError("there is no figure to draw");
  return campaigns.is_readable() ? kDone : kFailed;
}

}  // namespace labbench::cli
