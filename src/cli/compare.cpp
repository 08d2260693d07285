#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "agent/protocol/gemm_spec.h"
#include "analysis/compare/comparison.h"
#include "analysis/series.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/run_rows.h"
#include "src/campaign/sources.h"
#include "src/campaign/stored_campaign.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/sweep/selection.h"
#include "src/sweep/values.h"
#include "src/system/say.h"

namespace labbench::cli {
namespace {

std::vector<bool> matching(std::span<const Subject> subjects,
                           std::span<const std::string> conditions, std::string_view option) {
  return select(
      conditions, subjects.size(),
      [&](std::size_t at) { return row_of(*subjects[at].entry.record, {}).fields; }, option);
}

void add_subjects(const StoredCampaign& campaign, std::vector<Subject>& subjects) {
  for (const std::string& message : campaign.unreadable) say(message);
  for (const Entry& entry : campaign.entries_with_missing()) {
    if (entry.record->spec.workload != kRoofWorkload) subjects.push_back({entry});
  }
}

ComparedMetric read_metric(const Arguments& arguments, std::span<const Subject> subjects) {
  std::string name = lower_case(arguments.metric);
  std::set<std::string> known{"time_s"};
  std::set<std::string> absent;
  for (const Subject& subject : name == "time_s" ? subjects.first(0) : subjects) {
    const RunRecord& record = *subject.entry.record;
    if (record.status != Status::ok) continue;
    for (const std::string& metric : comparable_metrics(record)) known.insert(metric);
    for (const auto& [metric, why] : record.absent) absent.insert(metric);
  }
  for (const char* unit : {"_s", "_j"}) {
    if (!known.contains(name) && known.contains(name + unit)) name += unit;
  }
  if (!known.contains(name) && !absent.contains(name)) {
    throw InputError(fmt::format("--metric: no run has {} in each round; {}", in_quotes(name),
                                 suggestion(name, {known.begin(), known.end()})));
  }
  if (!arguments.better.empty()) return {name, arguments.better == "higher"};
  if (const auto higher = is_better_when_higher(name)) return {name, *higher};
  throw InputError("say which way " + name + " is better: add --better higher, or --better lower");
}

std::vector<Comparison> within_one(const Arguments& arguments, std::vector<Subject>& subjects,
                                   const ComparedMetric& metric) {
  const std::string key = arguments.by.empty() ? "kernel" : lower_case(arguments.by);
  std::set<std::string> keys;
  for (const Subject& subject : subjects) {
    for (const auto& [name, value] : identity_of(subject.entry.record->spec)) keys.insert(name);
  }
  keys.erase("id");
  keys.erase("repeat");
  if (!keys.contains(key)) {
    throw InputError(fmt::format("--by: the runs cannot be compared by {}; {}", in_quotes(key),
                                 suggestion(key, {keys.begin(), keys.end()})));
  }
  if (key == "kernel" && squeezed(arguments.baseline) == kBestVendor) {
    for (Subject& subject : subjects) subject.is_baseline = is_vendors(subject.entry.record->spec);
    if (std::ranges::none_of(subjects, &Subject::is_baseline)) {
      throw InputError(
          "--baseline best-vendor: no run is of a vendor's kernel; add one such as openblas to the "
          "sweep");
    }
  } else if (!arguments.baseline.empty()) {
    const std::vector<bool> chosen =
        matching(subjects, std::array{key + "=" + arguments.baseline}, "--baseline");
    for (std::size_t at = 0; at < subjects.size(); ++at) subjects[at].is_baseline = chosen[at];
  } else if (key != "kernel") {
    throw InputError("--by " + key + " needs --baseline, with the " + key + " to compare against");
  }
  return compare_within(subjects, key, metric);
}

// Each reason why the table does not show that nothing is slower.
std::vector<std::string> objections(const Table& table, std::span<const Comparison> comparisons,
                                    std::span<const Subject> subjects, double margin) {
  std::vector<std::string> found;
  for (const Subject& subject : subjects) {
    const RunRecord& record = *subject.entry.record;
    if (!subject.selected || record.status == Status::ok) continue;
    found.push_back(
        fmt::format("{}: {}", short_title(std::array{&record.spec}), status_of(subject.entry)));
  }
  if (comparisons.empty()) found.emplace_back("there is no pair to compare");
  for (std::size_t at = 0; at < comparisons.size(); ++at) {
    const Fields& row = table.rows[at].fields;
    const RunRecord& record = *comparisons[at].run->record;
    const std::string title = short_title(std::array{&record.spec});
    if (record.status != Status::ok && comparisons[at].baseline != nullptr) continue;
    if (row.text("verdict") == "slower") {
      found.push_back(title + ": slower");
    } else if (!comparisons[at].is_whole) {
      found.push_back(title + ": a run of the comparison failed or is missing");
    } else if (!row.has("speedup_lo") || row.number("speedup_lo") < 1 / (1 + margin)) {
      found.push_back(
          fmt::format("{}: a slowdown beyond {:g}% cannot be excluded", title, margin * 100));
    }
  }
  return found;
}

}  // namespace

int compare(const Arguments& arguments) {
  const double margin = read_share("--margin", arguments.margin);
  const bool has_two = arguments.folders.size() == 2;
  if (has_two && !(arguments.by + arguments.baseline).empty()) {
    throw InputError("--by and --baseline are for one campaign; two are compared run by run");
  }
  const StoredCampaign earlier =
      has_two ? load_campaign(arguments.folders.front()) : StoredCampaign();
  const StoredCampaign campaign = load_campaign(arguments.folders.back());
  std::vector<Subject> subjects;
  add_subjects(earlier, subjects);
  const std::size_t earlier_count = subjects.size();
  add_subjects(campaign, subjects);
  const std::vector<bool> selected = matching(subjects, arguments.where, "--where");
  for (std::size_t at = 0; at < subjects.size(); ++at) subjects[at].selected = selected[at];
  const ComparedMetric metric = read_metric(arguments, subjects);
  const std::span<const Subject> latest = std::span(subjects).subspan(earlier_count);

  std::vector<std::string> notes;
  const std::vector<Comparison> comparisons =
      has_two ? compare_between(std::span(subjects).first(earlier_count), latest, metric, notes)
              : within_one(arguments, subjects, metric);
  Table table = comparison_table(comparisons, metric, margin);
  if (has_two) notes.push_back(arguments.folders.back() + " against " + arguments.folders.front());
  table.notes.insert(table.notes.end(), notes.begin(), notes.end());
  print(table, arguments.format);

  const bool is_readable = earlier.unreadable.empty() && campaign.unreadable.empty();
  std::vector<std::string> reasons = changed_inputs(arguments.folders.back());
  if (arguments.fail_on.empty()) {
    for (const std::string& reason : reasons) say(reason);
    if (comparisons.empty()) say("there is no pair to compare");
    return is_readable ? kDone : kFailed;
  }
  std::ranges::copy(objections(table, comparisons, latest, margin), std::back_inserter(reasons));
  for (const std::string& reason : reasons) say("fails: " + reason);
  if (reasons.empty() && is_readable) {
    say(fmt::format("passes: {}, none slower by more than {:g}%",
                    counted(comparisons.size(), "pair"), margin * 100));
  }
  return reasons.empty() && is_readable ? kDone : kFailed;
}

}  // namespace labbench::cli
