#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "analysis/figures/figure.h"
#include "analysis/formats/html.h"
#include "src/sweep/report_section.h"

namespace labbench {

inline const std::vector<std::string> kImageFormats{"svg", "pdf", "png"};

Figure make_figure(const ReportItem& item, std::span<const Entry> entries);

// Writes NAME.dat and NAME.gp, and runs gnuplot on them. Throws InputError if the figure would be
// empty or too crowded to read, and std::runtime_error if gnuplot fails.
void draw(const Figure& figure, const std::filesystem::path& folder, const std::string& name,
          std::span<const std::string> formats);

// Each kind of figure that the runs have something for, or why it is not drawn.
std::vector<Picture> pictures_of(const ReportItem& item, std::span<const Entry> entries);

}  // namespace labbench
