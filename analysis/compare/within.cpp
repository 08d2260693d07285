#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/erase.hpp>

#include <algorithm>
#include <unordered_map>

#include "agent/protocol/gemm_spec.h"
#include "agent/protocol/model_spec.h"
#include "analysis/compare/sides.h"
#include "analysis/tables/identity.h"

namespace labbench {
namespace {

constexpr std::string_view kBaseline = "its baseline: ";

// A GPU's run is set against any of the CPU's.
bool shares_processor(const RunSpec& one, const RunSpec& other) {
  if (is_on_gpu(one) != is_on_gpu(other)) return true;
  const char* const name = is_on_gpu(one) ? "gpu" : "threads";
  const auto* value = one.parameters.find(name);
  return value == nullptr || other.parameters.is(name, *value);
}

// What a model is, apart from its label `key`: its other labels, or with none its name without
// that label's value.
std::string network_of(const RunSpec& spec, const std::string& key) {
  std::set<std::string> labels;
  for (const auto& [name, value] : spec.labels) {
    if (name != key && name != "before" && name != "imported_from")
      labels.insert(name + "=" + to_text(value));
  }
  if (!labels.empty()) return fmt::format("{}", fmt::join(labels, "\n"));
  const std::string name = boost::to_lower_copy(spec.parameters.text("model"));
  const std::string rest = boost::ierase_last_copy(name, to_text(*spec.labels.find(key)));
  return rest == name ? "" : rest;
}

class Comparer {
 public:
  Comparer(std::span<const Subject> subjects, const std::string& key, const ComparedMetric& metric)
      : sides_(sides_of(subjects)),
        key_(key),
        metric_(metric),
        by_sweep_(std::ranges::none_of(subjects, &Subject::is_baseline)) {
    // A named layer is a shape. What applies to one kernel need not apply to another.
    ignored_ = {key, key == "layer" ? "shape" : ""};
    if (key == "provider") ignored_.insert("cpu_fallback");
    if (key == "weights") ignored_.insert({"shape", "sparsity"});
    if (key == "kernel") ignored_.insert({"isa", "gpu", "threads"});
    for (const Side& side : sides_) {
      if (by_sweep_) baselines_[side.spec().id].push_back(&side);
      if (side.is_baseline) baselines_[partner_key(side.spec())].push_back(&side);
    }
  }

  std::vector<Comparison> compare() {
    for (const Side& side : sides_) {
      if (side.selected.empty() || side.is_baseline || !identity_of(side.spec()).has(key_))
        continue;
      const std::vector<const Side*> partners = partners_of(side);
      if (partners.size() > 1 && key_ == "kernel" &&
          std::ranges::all_of(partners, [](const Side* it) { return is_vendors(it->spec()); })) {
        compare_with_fastest(side, partners);
      } else {
        for (const Side* partner : partners) compare(side, *partner);
      }
      if (!partners.empty() || (by_sweep_ && side.first().is_baseline)) continue;
      Comparison& alone = comparisons_.emplace_back(Comparison{&side.first()});
      alone.warn(is_model_label(side.spec())
                     ? fmt::format("no one baseline differs from it in {} alone; give the models "
                                   "of one network, and only those, the same other labels",
                                   key_)
                     : fmt::format("no baseline differs from it in {} alone", key_));
    }
    return std::move(comparisons_);
  }

 private:
  [[nodiscard]] bool is_model_label(const RunSpec& spec) const {
    return is_of_model(spec) && spec.labels.has(key_) && key_ != "before";
  }

  [[nodiscard]] std::string partner_key(const RunSpec& spec) const {
    return is_model_label(spec) ? match_key(spec, {"model"}) + network_of(spec, key_)
                                : match_key(spec, ignored_);
  }

  std::vector<const Side*> partners_of(const Side& side) {
    std::vector<const Side*> partners;
    if (by_sweep_) {
      for (const std::string& id : side.first().record->baselines) {
        std::ranges::copy(baselines_[id], std::back_inserter(partners));
      }
      return partners;
    }
    partners = baselines_[partner_key(side.spec())];
    if (is_model_label(side.spec()) && partners.size() > 1) return {};
    if (key_ != "kernel") return partners;
    std::erase_if(partners, [&](const Side* partner) {
      return !shares_processor(side.spec(), partner->spec());
    });
    const auto isa_of = [](const Side* it) { return it->spec().parameters.text("isa"); };
    const bool has_twin = std::ranges::count(partners, isa_of(&side), isa_of) > 0;
    std::erase_if(partners, [&](const Side* partner) {
      return isa_of(partner) != isa_of(&side) &&
             (has_twin || (isa_of(partner) != "auto" && isa_of(&side) != "auto"));
    });
    return partners;
  }

  void compare_with_fastest(const Side& side, const std::vector<const Side*>& vendors) {
    const RunRecord& run = *side.first().record;
    std::vector<const RunRecord*> records;
    for (const Side* vendor : vendors) records.push_back(vendor->first().record);
    const std::size_t earlier = comparisons_.size();
    compare(side, *vendors[fastest_vendor(run, records)]);
    const auto lack = absent_vendors(run, records);
    for (Comparison& comparison : std::span(comparisons_).subspan(earlier)) {
      if (lack && comparison.contrast) comparison.warn(*lack);
    }
  }

  void compare(const Side& side, const Side& baseline) {
    const bool took_turns = std::ranges::any_of(side.repeats, [&](const auto& repeat) {
      const auto other = baseline.repeats.find(repeat.first);
      return other != baseline.repeats.end() &&
             (shared_heat(*repeat.second->record, *other->second->record) ||
              failed_meeting(*repeat.second->record, *other->second->record));
    });
    if (!took_turns) return pair_by_repeat(side, baseline);
    for (const auto& [repeat, run] : side.repeats) {
      if (side.selected.contains(repeat) && baseline.repeats.contains(repeat))
        pair_by_round(*run, *baseline.repeats.at(repeat));
    }
  }

  Comparison& add(const Entry& run, const Entry& baseline) {
    return comparisons_.emplace_back(
        Comparison{&run, &baseline, text_of(identity_of(baseline.record->spec), key_)});
  }

  void conclude(Comparison& comparison, const Scores& scores, const char* method) const {
    if (scores.run.empty()) {
      return comparison.warn(
          why_no_value(*comparison.run->record, *comparison.baseline->record, metric_));
    }
    comparison.contrast = paired_contrast(scores.differences());
    comparison.method = method;
    comparison.units = scores.run.size();
    set_values(comparison, scores, metric_);
  }

  void pair_by_round(const Entry& run, const Entry& baseline) {
    Comparison& comparison = add(run, baseline);
    if (comparison.lacks(run, "") || comparison.lacks(baseline, kBaseline)) return;
    const auto pair = shared_heat(*run.record, *baseline.record);
    if (!pair) {
      comparison.is_whole = false;
      return comparison.warn(why_no_shared_heat(*run.record, *baseline.record));
    }
    comparison.add_warnings_of(*run.record, *pair->run, "");
    comparison.add_warnings_of(*baseline.record, *pair->baseline, kBaseline);
    conclude(comparison, paired_scores(*run.record, *baseline.record, *pair, metric_), "rounds");
    if (comparison.units == 1) comparison.warn("one round shows no noise; raise `rounds`");
  }

  void pair_by_repeat(const Side& side, const Side& baseline) {
    Comparison& comparison = add(side.first(), baseline.first());
    comparison.over_repeats = true;
    const auto ours = usable_repeats(side, "", comparison);
    const auto theirs = usable_repeats(baseline, kBaseline, comparison);
    if (ours.empty() || theirs.empty()) return;
    Scores scores;
    for (const auto& [repeat, run] : ours) {
      const auto score = mean_score(*run, metric_);
      const auto other =
          theirs.contains(repeat) ? mean_score(*theirs.at(repeat), metric_) : std::nullopt;
      if (!score || !other) continue;
      scores.run.push_back(*score);
      scores.baseline.push_back(*other);
    }
    conclude(comparison, scores, "repeats");
    if (comparison.units != 1) return;
    comparison.warn(
        "the two never took turns, and one repeat does not show how far heats differ; set "
        "`repeats: 5`, or " +
        (key_ == "device"   ? "put the devices in one `group`"
         : key_ == "kernel" ? "make one the sweep's `baseline` and run it again"
         : key_ == "argv"   ? "make them one sweep whose `with` axis is in `interleave`"
                            : "add " + (key_ == "layer" ? "shape" : key_) + " to `interleave`"));
  }

  std::vector<Side> sides_;
  std::string key_;
  ComparedMetric metric_;
  bool by_sweep_;
  std::set<std::string> ignored_;
  std::unordered_map<std::string, std::vector<const Side*>> baselines_;  // by id, or by match_key
  std::vector<Comparison> comparisons_;
};

}  // namespace

std::vector<Comparison> compare_within(std::span<const Subject> subjects, const std::string& key,
                                       const ComparedMetric& metric) {
  return Comparer(subjects, key, metric).compare();
}

}  // namespace labbench
