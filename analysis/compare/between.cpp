#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "agent/protocol/gemm_spec.h"
#include "analysis/compare/sides.h"
#include "analysis/environment_change.h"
#include "analysis/tables/cells.h"

namespace labbench {
namespace {

constexpr std::string_view kBefore = "before: ";
// Fewer tell too little of their own spread.
constexpr std::size_t kLeastRepeats = 3;

// All that decides which code a gemm run executes.
std::string code_of(const RunRecord& record) {
  const Environment& environment = record.environment.value();
  std::string code;
  for (const DeviceFile& file : record.files) code += file.sha256 + file.code_path.value_or("");
  const auto& kernel = record.spec.kernel_definition;
  if (kernel && kernel->candidate) {
    for (const CandidateLibrary& library : kernel->candidate->libraries) {
      if (library.arch == environment.arch) code += library.sha256;
    }
    return code + kernel->candidate->symbol + " " + kernel->candidate->options;
  }
  if (is_vendors(record.spec)) return code;
  return code + environment.agent_sha256 + environment.isa +
         (kernel ? kernel->builtin.value_or("") : "");
}

bool has_one_device(std::span<const Subject> subjects) {
  return std::ranges::all_of(subjects, [&](const Subject& subject) {
    return subject.entry.record->spec.device == subjects.front().entry.record->spec.device;
  });
}

// A run as both campaigns have it.
struct Match {
  const Side* before;
  const Side* after;

  [[nodiscard]] bool is_unchanged() const {
    const RunRecord& old_record = *before->first().record;
    const RunRecord& new_record = *after->first().record;
    return old_record.status == Status::ok && new_record.status == Status::ok &&
           code_of(old_record) == code_of(new_record);
  }
};

// One campaign's account of a run.
struct Account {
  std::vector<double> own;      // a score for each repeat
  std::vector<double> rounds;   // against the yardstick, in each round
  std::vector<double> repeats;  // the mean of those in each repeat
};

class Comparer {
 public:
  Comparer(std::span<const Subject> before, std::span<const Subject> after,
           const ComparedMetric& metric)
      : before_(sides_of(before)), after_(sides_of(after)), metric_(metric) {
    std::set<std::string> ignored;
    if (has_one_device(before) && has_one_device(after)) ignored.insert("device");
    match_by(ignored);
    // How long a run was measured does not make it another.
    ignored.insert({"precision", "max_time", "rounds", "sensors", "sample_hz"});
    match_by(ignored);
    for (const auto& [id, match] : matches_) {
      for (const std::string& baseline : match.after->first().record->baselines) {
        dependants_[baseline].push_back(id);
      }
    }
  }

  std::vector<Comparison> compare(std::vector<std::string>& notes) {
    std::map<const Side*, const Match*> yardsticks;
    std::set<const Side*> used;
    for (const auto& [id, match] : matches_) {
      const Match* yardstick = yardsticks[match.after] = yardstick_for(match);
      if (yardstick != nullptr) used.insert(yardstick->after);
    }
    add_idle_yardsticks(used);
    std::vector<Comparison> comparisons;
    std::size_t new_runs = 0;
    for (const Side& side : after_) {
      if (side.selected.empty()) continue;
      if (!matches_.contains(side.spec().id)) {
        ++new_runs;
      } else if (!used.contains(&side) || yardsticks[&side] != nullptr) {
        comparisons.push_back(compare(matches_[side.spec().id], yardsticks[&side]));
      }
    }
    for (const Side& side : before_) {
      if (side.selected.empty() || matched_.contains(&side)) continue;
      comparisons.emplace_back(Comparison{.run = &side.first(), .is_whole = false})
          .warn("the second campaign has no such run");
    }
    if (!used.empty()) {
      notes.emplace_back(
          "a kernel that is the same in both campaigns serves as the yardstick, and has no row");
    }
    if (new_runs > 0)
      notes.push_back(
          fmt::format("left out: {} that only the second campaign has", counted(new_runs, "run")));
    return comparisons;
  }

 private:
  void match_by(const std::set<std::string>& ignored) {
    std::unordered_map<std::string, const Side*> free;
    for (const Side& side : before_) {
      if (!matched_.contains(&side)) free.emplace(match_key(side.spec(), ignored), &side);
    }
    for (const Side& side : after_) {
      if (matches_.contains(side.spec().id)) continue;
      const auto found = free.extract(match_key(side.spec(), ignored));
      if (found.empty()) continue;
      matches_[side.spec().id] = {found.mapped(), &side};
      matched_.insert(found.mapped());
    }
  }

  // The unchanged baseline of a run that failed or is gone is still a yardstick, and no suspect.
  void add_idle_yardsticks(std::set<const Side*>& used) const {
    std::set<std::string> idle;
    for (const Side& side : before_) {
      const RunRecord& record = *side.first().record;
      if (record.status != Status::ok || !matched_.contains(&side))
        idle.insert(record.baselines.begin(), record.baselines.end());
    }
    for (const auto& [id, match] : matches_) {
      if (match.after->first().record->status == Status::ok) continue;
      for (const Side* side : {match.before, match.after})
        idle.insert(side->first().record->baselines.begin(), side->first().record->baselines.end());
    }
    for (const auto& [id, match] : matches_) {
      if ((idle.contains(id) || idle.contains(match.before->spec().id)) && match.is_unchanged())
        used.insert(match.after);
    }
  }

  // What would give it a yardstick, if anything.
  [[nodiscard]] std::string_view remedy_for(const Match& match) const {
    if (!match.after->spec().parameters.has("kernel")) return "";
    for (const std::string& id : match.after->first().record->baselines) {
      const auto other = matches_.find(id);
      if (other == matches_.end()) continue;
      if (other->second.before->first().record->status != Status::ok ||
          other->second.after->first().record->status != Status::ok)
        return "its baseline must be `ok` in both; mend that, or ";
    }
    return match.is_unchanged() ? "its code is the same in both, so to compare the machines "
                                : "add a baseline kernel that does not change, or ";
  }

  // An unchanged run that took turns with it both times: its baseline, or if it has changed itself,
  // a run whose baseline it is.
  const Match* yardstick_for(const Match& match) {
    std::vector<std::string> ids = match.after->first().record->baselines;
    if (!match.is_unchanged()) {
      std::ranges::copy(dependants_[match.after->spec().id], std::back_inserter(ids));
    }
    for (const std::string& id : ids) {
      const auto other = matches_.find(id);
      if (other != matches_.end() && other->second.is_unchanged() &&
          shared_heat(*match.after->first().record, *other->second.after->first().record) &&
          shared_heat(*match.before->first().record, *other->second.before->first().record)) {
        return &other->second;
      }
    }
    return nullptr;
  }

  Account account_of(const Side& side, const Side* yardstick, std::string_view role,
                     Comparison& comparison) const {
    Account account;
    for (const auto& [repeat, record] : usable_repeats(side, role, comparison)) {
      if (const auto score = mean_score(*record, metric_)) account.own.push_back(*score);
      if (yardstick == nullptr || !yardstick->repeats.contains(repeat)) continue;
      const Entry& other = *yardstick->repeats.at(repeat);
      const auto pair = comparison.lacks(other, "the yardstick: ")
                            ? std::nullopt
                            : shared_heat(*record, *other.record);
      if (!pair) continue;
      comparison.add_warnings_of(*record, *pair->run, role);
      const std::vector<double> ratios =
          paired_scores(*record, *other.record, *pair, metric_).differences();
      if (ratios.empty()) continue;
      account.rounds.insert(account.rounds.end(), ratios.begin(), ratios.end());
      account.repeats.push_back(arithmetic_mean(ratios).value);
    }
    return account;
  }

  static void conclude(Comparison& comparison, const std::vector<double>& after,
                       const std::vector<double>& before, std::string method) {
    comparison.units = std::min(after.size(), before.size());
    comparison.contrast = unpaired_contrast(after, before);
    comparison.method = std::move(method);
  }

  Comparison compare(const Match& match, const Match* yardstick) const {
    Comparison comparison{
        .run = &match.after->first(), .baseline = &match.before->first(), .over_repeats = true};
    const Account after =
        account_of(*match.after, yardstick ? yardstick->after : nullptr, "", comparison);
    const Account before =
        account_of(*match.before, yardstick ? yardstick->before : nullptr, kBefore, comparison);
    const RunRecord& run = *comparison.run->record;
    const RunRecord& earlier = *comparison.baseline->record;
    if (after.own.empty() || before.own.empty()) {
      if (comparison.is_whole) comparison.warn(why_no_value(run, earlier, metric_));
      return comparison;
    }
    set_values(comparison, {after.own, before.own}, metric_);
    if (run.environment && earlier.environment) {
      const auto changes = differences(*earlier.environment, *run.environment);
      if (!changes.empty())
        comparison.warn(
            fmt::format("{} changed between the campaigns", fmt::join(changes, " and ")));
    }
    const std::string through =
        yardstick ? " through " + yardstick->after->spec().parameters.text("kernel") : "";
    if (std::min(after.repeats.size(), before.repeats.size()) >= kLeastRepeats) {
      conclude(comparison, after.repeats, before.repeats, "repeats" + through);
    } else if (std::min(after.rounds.size(), before.rounds.size()) >= 2) {
      conclude(comparison, after.rounds, before.rounds, "rounds" + through);
    } else if (std::min(after.own.size(), before.own.size()) >= kLeastRepeats) {
      conclude(comparison, after.own, before.own, "repeats");
      comparison.warn(
          "with no unchanged baseline, a drift of the machine between the campaigns counts as a "
          "difference");
    } else {
      comparison.contrast = {arithmetic_mean(after.own).value - arithmetic_mean(before.own).value};
      comparison.warn(fmt::format(
          "how far the machine differed between the campaigns cannot be known; {}set `repeats: 5` "
          "in both",
          remedy_for(match)));
    }
    return comparison;
  }

  std::vector<Side> before_;
  std::vector<Side> after_;
  ComparedMetric metric_;
  std::map<std::string, Match> matches_;  // by the id in the second campaign
  std::set<const Side*> matched_;         // of the first
  std::map<std::string, std::vector<std::string>> dependants_;
};

}  // namespace

std::vector<Comparison> compare_between(std::span<const Subject> before,
                                        std::span<const Subject> after,
                                        const ComparedMetric& metric,
                                        std::vector<std::string>& notes) {
  return Comparer(before, after, metric).compare(notes);
}

}  // namespace labbench
