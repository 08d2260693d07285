#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string_view>

#include "analysis/formats/formats.h"
#include "analysis/formats/grid.h"
#include "analysis/formats/latex_column.h"

namespace labbench {
namespace {

using Form = Table::Form;
using Panel = std::vector<std::size_t>;

// A float cannot break across pages.
constexpr std::size_t kLinesAFloat = 46;

constexpr std::string_view kSetUp =
    R"(\sisetup{mode=text,reset-text-series=false,group-digits=none,table-align-text-after=false})"
    R"(\setlength{\tabcolsep}{3pt})"
    "\n";
// In the largest size that fits. The panels were cut for the second.
constexpr std::string_view kFitToLine = R"(\sbox0{\footnotesize\labbenchrows}
\ifdim\wd0>\linewidth\sbox0{\scriptsize\labbenchrows}\fi
\ifdim\wd0>\linewidth\sbox0{\setlength{\tabcolsep}{1.5pt}\tiny\labbenchrows}\fi
\usebox0\par\smallskip
)";

// Of the standard classes, which are narrower than most journals.
double line_points(Form form) {
  return form == Form::column ? 229 : form == Form::wide ? 469 : 345;
}

class Typesetter {
 public:
  explicit Typesetter(const Table& table) : table_(table), grid_(table, true) {
    for (std::size_t column = 0; column < grid_.numeric.size(); ++column)
      layouts_.push_back(set_latex_column(grid_, column));
    cut_into_panels();
  }

  [[nodiscard]] std::string floats() const {
    const char* const kind = table_.form == Form::wide ? "table*" : "table";
    std::size_t fixed = lines_of(grid_.caption, 1.3);
    std::size_t a_row = 0;
    for (const Panel& panel : panels_) {
      fixed += 2 + most_of(panel, &ColumnLayout::header_lines);
      a_row += most_of(panel, &ColumnLayout::row_lines);
    }
    std::size_t below = 0;
    for (const std::string& note : grid_.notes) below += lines_of(note, 1);
    const std::size_t each =
        std::max<std::size_t>((kLinesAFloat - std::min(fixed, kLinesAFloat)) / a_row, 1);
    std::string text;
    // The last has the notes, and may have no room for rows.
    bool has_notes = false;
    for (std::size_t first = 1; !has_notes; first += each) {
      const std::size_t end = std::min(first + each, grid_.lines.size());
      const std::size_t rows = end - std::min(first, end);
      has_notes = end == grid_.lines.size() && (rows == 0 || grid_.notes.empty() ||
                                                fixed + rows * a_row + below <= kLinesAFloat + 6);
      text += fmt::format(
          "\\begin{{{}}}\n\\centering\n{}\\smallskip\n{}", kind,
          first == 1 ? caption() : R"(\addtocounter{table}{-1}\caption[]{Continued})", kSetUp);
      for (const Panel& panel : rows > 0 || first == 1 ? panels_ : std::vector<Panel>()) {
        text += fmt::format(
            "\\def\\labbenchrows{{\\begin{{tabular}}{{{}}}\n{}{}\\bottomrule\n\\end{{tabular}}}}\n{"
            "}",
            types(panel), head(panel), body(panel, first, end), kFitToLine);
      }
      text += fmt::format("{}\\end{{{}}}\n", has_notes ? notes() : "", kind);
    }
    return text;
  }

  [[nodiscard]] std::string pages() const {
    std::string text = fmt::format(
        "\\begingroup\\scriptsize\\setlength{{\\LTcapwidth}}{{\\linewidth}}\n{}", kSetUp);
    for (const Panel& panel : panels_) {
      const bool is_first = &panel == &panels_.front();
      text += fmt::format(
          "{}\\begin{{longtable}}{{{}}}\n{}{}\\endfirsthead\n{}"
          "\\endhead\n\\bottomrule\n\\endfoot\n{}\\end{{longtable}}\n",
          is_first ? "" : "\\addtocounter{table}{-1}", types(panel),
          is_first ? caption() + "\\\\\n" : "", head(panel), head(panel),
          body(panel, 1, grid_.lines.size()));
    }
    return text + notes() + "\\endgroup\n";
  }

 private:
  [[nodiscard]] Column::Role role_of(std::size_t column) const {
    return column < table_.columns.size() ? table_.columns[column].role : Column::Role::key;
  }

  [[nodiscard]] double points_of(const Panel& panel) const {
    return std::accumulate(
        panel.begin(), panel.end(), -kPointsBetween,
        [&](double sum, std::size_t column) { return sum + layouts_[column].points; });
  }

  [[nodiscard]] std::size_t most_of(const Panel& panel, std::size_t ColumnLayout::*member) const {
    std::size_t most = 1;
    for (const std::size_t column : panel) most = std::max(most, layouts_[column].*member);
    return most;
  }

  [[nodiscard]] std::size_t lines_of(const std::string& text, double size) const {
    return 1 + static_cast<std::size_t>(static_cast<double>(text.size()) * size * size *
                                        kPointsALetter / line_points(table_.form));
  }

  // Where the keys leave no room beside them, they are set like figures, and a number stands for
  // them.
  Panel number_rows(const Panel& keys, std::vector<Panel>& groups) {
    for (const std::size_t key : keys) groups.push_back({key});
    std::ranges::sort(groups);
    for (std::size_t line = 0; line < grid_.lines.size(); ++line)
      grid_.lines[line].push_back(line == 0 ? "row" : std::to_string(line));
    layouts_.push_back({"r", 4 * kPointsALetter + kPointsBetween});
    return {layouts_.size() - 1};
  }

  void cut_into_panels() {
    Panel keys;
    std::vector<Panel> groups;
    for (std::size_t column = 0; column < layouts_.size(); ++column) {
      if (role_of(column) == Column::Role::figure) groups.emplace_back();
      (role_of(column) == Column::Role::key || groups.empty() ? keys : groups.back())
          .push_back(column);
    }
    const bool is_numbered = std::ranges::any_of(groups, [&](const Panel& group) {
      return points_of(keys) + kPointsBetween + points_of(group) > line_points(table_.form);
    });
    if (is_numbered) keys = number_rows(keys, groups);
    panels_ = {keys};
    for (const Panel& group : groups) {
      if (panels_.back() != keys &&
          points_of(panels_.back()) + kPointsBetween + points_of(group) > line_points(table_.form))
        panels_.push_back(keys);
      panels_.back().insert(panels_.back().end(), group.begin(), group.end());
    }
    if (is_numbered) return;
    for (Panel& panel : panels_) std::ranges::sort(panel);
  }

  [[nodiscard]] std::string types(const Panel& panel) const {
    std::string text = "@{}";
    for (const std::size_t column : panel) text += layouts_[column].type;
    return text + "@{}";
  }

  [[nodiscard]] std::string body(const Panel& panel, std::size_t first, std::size_t end) const {
    std::string text;
    for (std::size_t line = first; line < end; ++line) {
      for (const std::size_t column : panel)
        text += grid_.lines[line][column] + (column == panel.back() ? " \\\\\n" : " & ");
    }
    return text;
  }

  [[nodiscard]] std::string head(const Panel& panel) const {
    return "\\toprule\n" + body(panel, 0, 1) + "\\midrule\n";
  }

  [[nodiscard]] std::string caption() const {
    return fmt::format("\\caption{{{}}}{}", latex_text(grid_.caption),
                       table_.label.empty() ? "" : "\\label{" + table_.label + "}");
  }

  [[nodiscard]] std::string notes() const {
    std::string text;
    for (const std::string& note : grid_.notes)
      text += "\\noindent " + latex_text(note) + "\\par\n";
    return text.empty() ? "" : "\\raggedright\\scriptsize\n" + text;
  }

  const Table& table_;
  Grid grid_;
  std::vector<ColumnLayout> layouts_;
  std::vector<Panel> panels_;
};

}  // namespace

std::string to_latex(const Table& table) {
  const Typesetter typesetter(table);
  return table.form == Form::pages ? typesetter.pages() : typesetter.floats();
}

}  // namespace labbench
