#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <string_view>

#include "analysis/formats/formats.h"
#include "analysis/formats/grid.h"

namespace labbench {
namespace {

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
  std::string text = fmt::format(
      "\\begin{{table}}\n\\centering\n\\caption{{{}}}\n\\footnotesize\n"
      "\\setlength{{\\tabcolsep}}{{3pt}}\n\\begin{{tabular}}{{@{{}}{}@{{}}}}\n\\toprule\n",
      grid.caption, alignment);
  for (const auto& line : grid.lines) {
    text += fmt::format("{} \\\\\n", fmt::join(line, " & "));
    if (&line == &grid.lines.front()) text += "\\midrule\n";
  }
  text += "\\bottomrule\n\\end{tabular}\n";
  if (!grid.notes.empty()) {
    text += fmt::format("\\par\\smallskip\\raggedright\\scriptsize\n{}\\par\n",
                        fmt::join(grid.notes, "\\par\n"));
  }
  return text + "\\end{table}\n";
}

}  // namespace labbench
