#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <string_view>

#include "analysis/formats/formats.h"
#include "analysis/formats/grid.h"

namespace labbench {
namespace {

// A float cannot break across pages.
constexpr std::size_t kRowsAFloat = 36;

// In the largest size that fits. A table that none fits is scaled down, if graphicx is loaded.
constexpr std::string_view kFitToLine =
    R"(\setlength{\tabcolsep}{3pt}\sbox0{\footnotesize\labbenchrows}
\ifdim\wd0>\linewidth\sbox0{\scriptsize\labbenchrows}\fi
\ifdim\wd0>\linewidth\setlength{\tabcolsep}{1.5pt}\sbox0{\tiny\labbenchrows}\fi
\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\tiny\labbenchrows}}\fi\fi
\makebox[\linewidth]{\usebox0}
)";

std::string escape(const std::string& text) {
  // Brackets and stars are braced because \\ and the rules would take them as their arguments.
  static const std::map<char, std::string_view> kSpellings{{'\\', R"(\textbackslash{})"},
                                                           {'{', R"(\{)"},
                                                           {'}', R"(\})"},
                                                           {'&', R"(\&)"},
                                                           {'%', R"(\%)"},
                                                           {'$', R"(\$)"},
                                                           {'#', R"(\#)"},
                                                           {'_', R"(\_)"},
                                                           {'~', R"(\textasciitilde{})"},
                                                           {'^', R"(\textasciicircum{})"},
                                                           {'<', R"(\textless{})"},
                                                           {'>', R"(\textgreater{})"},
                                                           {'|', R"(\textbar{})"},
                                                           {'`', R"(\textasciigrave{})"},
                                                           {'"', R"(\texttt{\char34})"},
                                                           {'[', "{[}"},
                                                           {']', "{]}"},
                                                           {'*', "{*}"}};
  std::string escaped;
  char previous = 0;
  for (const char letter : text) {
    if (letter == previous && (letter == '-' || letter == '\'')) escaped += "{}";  // no ligature
    const auto spelling = kSpellings.find(letter);
    escaped += spelling == kSpellings.end() ? std::string_view(&letter, 1) : spelling->second;
    previous = letter;
  }
  return escaped;
}

}  // namespace

std::string to_latex(const Table& table) {
  Grid grid(table);
  grid.escape_with(escape);
  grid.align();
  std::string alignment;
  for (const bool numeric : grid.numeric) alignment += numeric ? 'r' : 'l';
  std::string text;
  for (std::size_t first = 1; first == 1 || first < grid.lines.size(); first += kRowsAFloat) {
    const std::size_t end = std::min(first + kRowsAFloat, grid.lines.size());
    text += fmt::format("\\begin{{table}}\n\\centering\n\\caption{{{}}}\\smallskip\n",
                        first == 1 ? grid.caption : "Continued");
    text += fmt::format(
        "\\def\\labbenchrows{{\\begin{{tabular}}{{@{{}}{}@{{}}}}\n\\toprule\n{} \\\\\n\\midrule\n",
        alignment, fmt::join(grid.lines[0], " & "));
    for (std::size_t row = first; row < end; ++row)
      text += fmt::format("{} \\\\\n", fmt::join(grid.lines[row], " & "));
    text.append("\\bottomrule\n\\end{tabular}}\n").append(kFitToLine);
    if (end == grid.lines.size() && !grid.notes.empty()) {
      text += fmt::format("\\par\\smallskip\\raggedright\\scriptsize\n{}\\par\n",
                          fmt::join(grid.notes, "\\par\n"));
    }
    text += "\\end{table}\n";
  }
  return text;
}

}  // namespace labbench
