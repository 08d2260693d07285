#include "analysis/compare/sides.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_map>

#include "analysis/environment_change.h"
#include "analysis/metrics.h"
#include "analysis/series.h"
#include "analysis/tables/identity.h"

namespace labbench {
namespace {

double sign_of(const ComparedMetric& metric) { return metric.higher_is_better ? 1 : -1; }

}  // namespace

void Comparison::warn(const std::string& warning) {
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
}

bool Comparison::lacks(const Entry& entry, std::string_view role) {
  const RunRecord& record = *entry.record;
  if (record.status == Status::ok) return false;
  is_whole = false;
  if (&entry == run) return true;  // its row says why
  warn(fmt::format("{}{}: {}", role, status_of(entry), record.failure().detail));
  return true;
}

void Comparison::add_warnings_of(const RunRecord& record, const Measurement& measurement,
                                 std::string_view role) {
  for (const std::string& warning : measurement_warnings(record, measurement)) {
    if (std::ranges::count(warnings, warning) == 0) warn(std::string(role) + warning);
  }
}

std::string match_key(const RunSpec& spec, const std::set<std::string>& ignored) {
  std::string key;
  for (const auto& [name, value] : identity_of(spec)) {
    // Of the labels, only a program's words tell runs apart.
    const bool is_label = spec.labels.has(name) && name != "argv" && name != "before";
    if (is_label || name == "id" || name == "repeat" || ignored.contains(name)) continue;
    key += name + "=" + to_text(value) + '\0';
  }
  return key;
}

std::vector<Side> sides_of(std::span<const Subject> subjects) {
  std::vector<Side> sides;
  std::unordered_map<std::string, std::size_t> places;
  for (const Subject& subject : subjects) {
    const RunSpec& spec = subject.entry.record->spec;
    std::string key = match_key(spec, {});
    // A folder of copied records can hold several builds of one kernel.
    while (places.contains(key) && sides[places[key]].repeats.contains(spec.repeat)) key += '+';
    const std::size_t place = places.try_emplace(key, sides.size()).first->second;
    sides.resize(places.size());
    sides[place].repeats[spec.repeat] = &subject.entry;
    if (subject.selected) sides[place].selected.insert(spec.repeat);
    sides[place].is_baseline = subject.is_baseline;
  }
  return sides;
}

std::map<std::int64_t, const RunRecord*> usable_repeats(const Side& side, std::string_view role,
                                                        Comparison& comparison) {
  std::map<std::int64_t, const RunRecord*> usable;
  for (const auto& [repeat, entry] : side.repeats) {
    if (comparison.lacks(*entry, role)) continue;
    const RunRecord& record = *entry->record;
    if (!usable.empty() &&
        !differences(usable.begin()->second->environment.value(), record.environment.value())
             .empty()) {
      comparison.warn(fmt::format(
          "{}repeats from another environment are left out; --refresh measures them again", role));
      continue;
    }
    if (!record.origin) comparison.add_warnings_of(record, record.measurements.front(), role);
    usable[repeat] = &record;
  }
  return usable;
}

std::vector<double> Scores::differences() const {
  std::vector<double> result(run.size());
  std::ranges::transform(run, baseline, result.begin(), std::minus());
  return result;
}

Scores paired_scores(const RunRecord& run, const RunRecord& baseline, const Pair& pair,
                     const ComparedMetric& metric) {
  const std::vector<double> ours = round_values(run, *pair.run, metric.name);
  const std::vector<double> theirs = round_values(baseline, *pair.baseline, metric.name);
  Scores scores;
  for (std::size_t round = 0; round < std::min(ours.size(), theirs.size()); ++round) {
    if (std::isnan(ours[round]) || std::isnan(theirs[round])) continue;
    // Leaving out only the rounds that have no logarithm would bias the rest.
    if (ours[round] <= 0 || theirs[round] <= 0) return {};
    scores.run.push_back(sign_of(metric) * std::log(ours[round]));
    scores.baseline.push_back(sign_of(metric) * std::log(theirs[round]));
  }
  return scores;
}

std::optional<double> mean_score(const RunRecord& record, const ComparedMetric& metric) {
  if (record.origin) return std::nullopt;
  const Measurement* first = &record.measurements.front();
  const Scores scores = paired_scores(record, record, {first, first}, metric);
  if (scores.run.empty()) return std::nullopt;
  return arithmetic_mean(scores.run).value;
}

void set_values(Comparison& comparison, const Scores& scores, const ComparedMetric& metric) {
  comparison.value = std::exp(sign_of(metric) * arithmetic_mean(scores.run).value);
  comparison.baseline_value = std::exp(sign_of(metric) * arithmetic_mean(scores.baseline).value);
}

std::string why_no_value(const RunRecord& run, const RunRecord& baseline,
                         const ComparedMetric& metric) {
  for (const RunRecord* record : {&run, &baseline}) {
    if (record->origin) return "an imported record has no rounds, so its noise is not known";
    if (const Value* why = record->absent.find(metric.name))
      return metric.name + ": " + to_text(*why);
  }
  return fmt::format("one of the two has no {}, or one that is not above zero", metric.name);
}

}  // namespace labbench
