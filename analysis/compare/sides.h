#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/comparison.h"
#include "analysis/pairing.h"

// What the two kinds of comparison share.
namespace labbench {

// All repeats of one run.
struct Side {
  std::map<std::int64_t, const Entry*> repeats;
  std::set<std::int64_t> selected;  // repeats
  bool is_baseline = false;

  [[nodiscard]] const Entry& first() const { return *repeats.begin()->second; }
  [[nodiscard]] const RunSpec& spec() const { return first().record->spec; }
};

// In the order of the subjects.
std::vector<Side> sides_of(std::span<const Subject> subjects);

// Equal for runs that agree in all but their repeat, their files' contents and `ignored`.
std::string match_key(const RunSpec& spec, const std::set<std::string>& ignored);

// By repeat: the `ok` records that share the first one's environment. The others get a warning.
std::map<std::int64_t, const RunRecord*> usable_repeats(const Side& side, std::string_view role,
                                                        Comparison& comparison);

// Logarithms of a metric, signed so that more is better. `baseline` is only there for pairs.
struct Scores {
  std::vector<double> run;
  std::vector<double> baseline;

  [[nodiscard]] std::vector<double> differences() const;
};

// Of the rounds in which both have a positive value.
Scores paired_scores(const RunRecord& run, const RunRecord& baseline, const Pair& pair,
                     const ComparedMetric& metric);
// The mean over the first measurement's rounds, if they have values.
std::optional<double> mean_score(const RunRecord& record, const ComparedMetric& metric);

// Sets the comparison's two values from the scores of each.
void set_values(Comparison& comparison, const Scores& scores, const ComparedMetric& metric);
// For a comparison that has no scores.
std::string why_no_value(const RunRecord& run, const RunRecord& baseline,
                         const ComparedMetric& metric);

}  // namespace labbench
