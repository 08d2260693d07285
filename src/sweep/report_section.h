#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "src/sweep/yaml_tree.h"

namespace labbench {

// One table, figure or macro, as the command line or a sweep file asks for it.
struct ReportItem {
  std::string name;
  std::string table = "main";
  std::string plot;
  std::vector<std::string> where;  // KEY=VALUE
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::string metric;
  std::string fit = "fastest";
  std::string caption;
  std::string label;
  std::string form = "page";

  bool operator==(const ReportItem&) const = default;
};

// What a paper needs.
struct ReportSection {
  std::filesystem::path folder;
  std::vector<std::string> campaigns;  // as typed, relative to the sweep file
  std::vector<ReportItem> tables;
  std::vector<ReportItem> figures;
  std::vector<ReportItem> macros;
};

const std::vector<std::string>& table_names();
const std::vector<std::string>& plot_names();
const std::vector<std::string>& form_names();  // in the order of Table::Form
// Throws InputError unless it can stand in \label.
std::string read_identifier(std::string_view what, std::string_view text);

// From a sweep file's top level. An empty `folder` means that it gives none.
ReportSection read_report_section(const yaml::Node& root);

}  // namespace labbench
