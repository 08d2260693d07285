#include "analysis/formats/html.h"

#include <fmt/format.h>

#include <cctype>
#include <string_view>

#include "analysis/formats/grid.h"

namespace labbench {
namespace {

constexpr std::string_view kStart = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>labbench report</title>
<style>
body { font: 14px/1.4 system-ui, sans-serif; margin: 2em; color: #111; background: #fff }
h2 { margin: 1.6em 0 0.2em } p, ul { color: #555; margin: 0.4em 0 } section { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 2px 8px; text-align: left; white-space: nowrap } .number { text-align: right }
th { border-bottom: 1px solid; cursor: pointer } tbody tr:nth-child(even) { background: #f3f3f3 }
th[aria-sort=ascending]::after { content: " \25B2" } th[aria-sort=descending]::after { content: " \25BC" }
figure { display: inline-block; width: 480px; max-width: 100%; margin: 1em 1em 0 0; vertical-align: top } img { width: 100% }
</style>
<h1>labbench report</h1>
)";

// Cells with no number come last, either way.
constexpr std::string_view kEnd = R"(<script>
for (const th of document.querySelectorAll('th')) th.onclick = () => {
  const sign = th.getAttribute('aria-sort') === 'ascending' ? -1 : 1;
  for (const other of th.parentNode.cells) other.removeAttribute('aria-sort');
  th.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
  const body = th.closest('table').tBodies[0], text = row => row.cells[th.cellIndex].textContent;
  const number = row => parseFloat(text(row).replace(/^[[#]/, ''));
  const order = th.className === 'number'
      ? (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b))
      : (a, b) => sign * text(a).localeCompare(text(b), 'en', {numeric: true});
  for (const row of [...body.rows].sort(order)) body.append(row);
};
</script>
</html>
)";

std::string escape(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

// As an image, an SVG file can run no script.
std::string data_url(const std::string& svg) {
  std::string url = "data:image/svg+xml,";
  for (const unsigned char byte : svg) {
    const bool is_plain =
        std::isalnum(byte) != 0 ||
        std::string_view(" .,-=/:()").find(static_cast<char>(byte)) != std::string_view::npos;
    url += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return url;
}

std::string section_of(const Table& table) {
  Grid grid(table, true);
  grid.escape_with(escape);
  const std::size_t colon = grid.caption.find(": ");
  std::string text =
      fmt::format("<section><h2>{}</h2><p>{}</p>\n<table><thead>", grid.caption.substr(0, colon),
                  colon == std::string::npos ? "" : grid.caption.substr(colon + 2));
  for (std::size_t line = 0; line < grid.lines.size(); ++line) {
    text += "<tr>";
    for (std::size_t column = 0; column < grid.numeric.size(); ++column) {
      const Grid::Mark mark = grid.mark_at(line, column);
      const std::string& cell = grid.lines[line][column];
      text += fmt::format("<{0}{1}>{2}{3}</{0}>", line == 0 ? "th" : "td",
                          grid.numeric[column] ? " class=\"number\"" : "",
                          mark.is_best ? "<b>" + cell + "</b>" : cell,
                          mark.letters.empty() ? "" : "<sup>" + mark.letters + "</sup>");
    }
    text += line == 0 ? "</tr></thead><tbody>\n" : "</tr>\n";
  }
  text += "</tbody></table><ul>";
  for (const std::string& note : grid.notes) text += "<li>" + note + "</li>\n";
  return text + "</ul></section>\n";
}

}  // namespace

std::string html_page(std::span<const Table> tables, std::span<const Picture> pictures) {
  std::string text(kStart);
  for (const Picture& picture : pictures) {
    const std::string caption = escape(picture.caption);
    text += fmt::format("<figure>{}<figcaption>{}</figcaption></figure>\n",
                        picture.svg.empty() ? ""
                                            : fmt::format(R"(<img alt="{}" src="{}">)", caption,
                                                          data_url(picture.svg)),
                        caption);
  }
  for (const Table& table : tables) text += section_of(table);
  return text.append(kEnd);
}

}  // namespace labbench
