#include "src/sweep/report_section.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "agent/protocol/text.h"
#include "analysis/figures/figure.h"
#include "analysis/tables/tables.h"
#include "src/sweep/names.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

using yaml::Node;

std::vector<std::string> read_texts(const Node* node, std::string_view what) {
  std::vector<std::string> texts;
  for (const Node* item : node == nullptr ? std::vector<const Node*>() : node->one_or_many())
    texts.push_back(item->scalar(what));
  return texts;
}

ReportItem read_item(const std::string& name, const Node& node) {
  ReportItem item{.name = name,
                  .rows = read_texts(node.find("rows"), "rows"),
                  .columns = read_texts(node.find("columns"), "columns")};
  const auto choose = [&](const char* key, std::string& value,
                          const std::vector<std::string>& names) {
    if (const Node* given = node.find(key))
      value = given->read_with(
          key, [&](std::string_view text) { return read_choice(key, text, names); });
  };
  choose("table", item.table, table_names());
  choose("plot", item.plot, plot_names());
  choose("form", item.form, form_names());
  choose("fit", item.fit, {"fastest", "all"});
  if (const Node* metric = node.find("metric")) item.metric = metric->scalar("metric");
  if (const Node* caption = node.find("caption"))
    item.caption = trimmed(caption->scalar("caption"));
  const Node* label = node.find("label");
  item.label =
      label == nullptr ? "tab:" + name : label->read_with("label", [](std::string_view text) {
        return read_identifier("label", text);
      });
  if (const Node* where = node.find("where")) {
    for (const auto& [key, values] : where->map("where")) {
      for (const std::string& value : read_texts(values.get(), key->text))
        item.where.push_back(key->text + "=" + value);
    }
  }
  return item;
}

std::vector<ReportItem> read_items(const Node* section, const std::string& noun,
                                   const std::vector<std::string>& keys) {
  std::vector<ReportItem> items;
  if (section == nullptr) return items;
  for (const auto& [name, node] : read_named_entries(*section, noun, {})) {
    node->allow_only(keys, "for a " + noun);
    const bool is_macro = noun == "macro";
    const auto is_allowed = [&](unsigned char letter) {
      return std::isalpha(letter) != 0 ||
             (!is_macro && (std::isdigit(letter) != 0 || letter == '-' || letter == '_'));
    };
    if (!std::ranges::all_of(name, is_allowed))
      node->refuse(fmt::format("the name {} can have only letters{}", in_quotes(name),
                               is_macro ? ", as in LaTeX" : ", digits, - and _"));
    if (noun == "table" && lower_case(name) == "macros")
      node->refuse("macros.tex holds the macros; choose another name");
    if (noun != "table" && node->find(keys.front()) == nullptr)
      node->refuse(fmt::format("a {} needs `{}`", noun, keys.front()));
    items.push_back(read_item(name, *node));
  }
  return items;
}

}  // namespace

const std::vector<std::string>& table_names() {
  static const std::vector<std::string> kNames = [] {
    std::vector<std::string> names = names_of_tables();
    names.insert(names.begin(), "main");
    return names;
  }();
  return kNames;
}

const std::vector<std::string>& plot_names() {
  static const std::vector<std::string> kNames = names_of_figures();
  return kNames;
}

const std::vector<std::string>& form_names() {
  static const std::vector<std::string> kNames{"page", "column", "wide", "long"};
  return kNames;
}

std::string read_identifier(std::string_view what, std::string_view text) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view(":.-_").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_allowed)) return std::string(text);
  throw InputError(
      fmt::format("{} {} can have only letters, digits and : . - _", what, in_quotes(text)));
}

ReportSection read_report_section(const Node& root) {
  const Node* node = root.find("report");
  if (node == nullptr) return {};
  static_cast<void>(node->map("report"));
  node->allow_only({"folder", "campaigns", "tables", "figures", "macros"}, "in report");
  const Node* folder = node->find("folder");
  return {folder == nullptr ? "" : folder->read_with("folder", read_path),
          read_texts(node->find("campaigns"), "a campaign"),
          read_items(
              node->find("tables"), "table",
              {"table", "where", "rows", "columns", "metric", "fit", "caption", "label", "form"}),
          read_items(node->find("figures"), "figure", {"plot", "where", "fit"}),
          read_items(node->find("macros"), "macro", {"metric", "where", "table"})};
}

}  // namespace labbench
