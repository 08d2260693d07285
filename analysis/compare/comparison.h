#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/contrast.h"
#include "analysis/tables/tables.h"

namespace labbench {

struct ComparedMetric {
  std::string name = "time_s";
  bool higher_is_better = false;
};

// One run against another. The ratio is above 1 where the run is the better.
struct Comparison {
  const Entry* run;
  const Entry* baseline = nullptr;
  std::string baseline_name;
  std::optional<Contrast> contrast;
  double value = 0;
  double baseline_value = 0;
  std::string method;  // such as "rounds"
  std::size_t units = 0;
  bool over_repeats = false;
  bool is_whole = true;  // no run that belongs in it failed or is missing
  std::vector<std::string> warnings;

  void warn(const std::string& warning);
  // Of a run that is not `ok`: says so, and returns true.
  bool lacks(const Entry& entry, std::string_view role);
  void add_warnings_of(const RunRecord& record, const Measurement& measurement,
                       std::string_view role);
};

// A run that could be compared, and whether it is asked about.
struct Subject {
  Entry entry;
  bool selected = true;
  bool is_baseline = false;  // within a campaign: its value of the key is the baseline's
};

// Runs that differ only in `key` are paired by round if they took turns, and else by repeat. With
// no subject marked as a baseline, each run is compared with the baselines of its sweep.
std::vector<Comparison> compare_within(std::span<const Subject> subjects, const std::string& key,
                                       const ComparedMetric& metric);

// `notes` gets what was left out.
std::vector<Comparison> compare_between(std::span<const Subject> before,
                                        std::span<const Subject> after,
                                        const ComparedMetric& metric,
                                        std::vector<std::string>& notes);

// With the verdicts, whose false discoveries are controlled over all its rows.
Table comparison_table(std::span<const Comparison> comparisons, const ComparedMetric& metric,
                       double margin);

}  // namespace labbench
