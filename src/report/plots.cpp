#include "src/report/plots.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/system/files.h"
#include "src/transport/subprocess.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostSeries = 24;

// So that the same records give the same bytes. Offsets in the file must not move.
void blank_date(const fs::path& pdf) {
  std::string bytes = read_whole(pdf);
  const std::size_t start = bytes.find("/CreationDate (");
  const std::size_t end = bytes.find(')', start);
  if (end == std::string::npos) return;
  write_whole(pdf, bytes.replace(start, end + 1 - start, end + 1 - start, ' '));
}

}  // namespace

Figure make_figure(const ReportItem& item, std::span<const Entry> entries) {
  return named_figure(item.plot, entries, item.fit == "all");
}

void draw(const Figure& figure, const fs::path& folder, const std::string& name,
          std::span<const std::string> formats) {
  if (figure.series.empty()) throw InputError("no selected run has the figures for it");
  if (figure.series.size() > kMostSeries) {
    throw InputError(fmt::format(
        "it would have {} series, and {} is the most that can be read; select fewer runs",
        figure.series.size(), kMostSeries));
  }
  write_whole(folder / (name + ".dat"), gnuplot_data(figure));
  write_whole(folder / (name + ".gp"), gnuplot_script(figure, name, formats));
  // gnuplot would write through a link.
  for (const std::string& format : formats) fs::remove(folder / (name + "." + format));
  const Completed run = run_to_end({"env", "-C", folder, "SOURCE_DATE_EPOCH=0", "gnuplot",
                                    "--default-settings", "./" + name + ".gp"},
                                   "", 120, [] {});
  if (!run.succeeded)
    throw std::runtime_error("gnuplot failed (Debian has it as gnuplot-nox): " + run.complaints);
  if (std::ranges::count(formats, "pdf") > 0) blank_date(folder / (name + ".pdf"));
}

std::vector<Picture> pictures_of(const ReportItem& item, std::span<const Entry> entries) {
  const TemporaryFolder folder(fs::temp_directory_path() / "labbench");
  std::vector<Picture> pictures;
  for (const std::string& name : plot_names()) {
    const Figure figure = make_figure({.plot = name, .fit = item.fit}, entries);
    if (figure.series.empty()) continue;
    try {
      draw(figure, folder.path(), name, std::span(kImageFormats).first(1));
      pictures.push_back({figure.caption, read_whole(folder.path() / (name + ".svg"))});
    } catch (const std::runtime_error& error) {
      pictures.push_back({fmt::format("The {} figure is not drawn: {}", name, error.what())});
    }
  }
  return pictures;
}

}  // namespace labbench
