#include "src/sweep/selection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "agent/protocol/text.h"
#include "analysis/tables/run_rows.h"
#include "src/sweep/input_error.h"

namespace labbench {
namespace {

struct Condition {
  std::set<std::string> wanted;  // canonical, in lower case
  std::set<std::string> seen;
};

// Text that no workload can read may still be a name from the sweep file.
std::string canonical(const std::string& key, const std::string& text) {
  for (const WorkloadRules& rules : workloads()) {
    const auto parameter = std::ranges::find(rules.parameters, key, &Parameter::name);
    if (parameter == rules.parameters.end()) continue;
    try {
      return lower_case(to_text(parameter->read(text, {}).value));
    } catch (const InputError&) {
      continue;
    }
  }
  return lower_case(text);
}

std::map<std::string, Condition> parse(std::span<const std::string> texts) {
  std::map<std::string, Condition> conditions;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format("--where {} must be KEY=VALUE", in_quotes(text)));
    }
    const std::string key = lower_case(trimmed(text.substr(0, equals)));
    conditions[key].wanted.insert(canonical(key, std::string(trimmed(text.substr(equals + 1)))));
  }
  return conditions;
}

std::vector<std::string> texts_of(const std::string& key, const Value* value) {
  if (value == nullptr) return {};
  if (key != "layer") return {to_text(*value)};
  std::vector<std::string> names;
  std::istringstream all(to_text(*value));
  for (std::string name; std::getline(all, name, kLabelSeparator);) names.push_back(name);
  return names;
}

void refuse_unmatched(const std::string& key, const Condition& condition,
                      const std::set<std::string>& keys, std::string_view option) {
  if (condition.seen.empty()) {
    throw InputError(fmt::format("{}: no run has {}; {}", option, in_quotes(key),
                                 suggestion(key, {keys.begin(), keys.end()})));
  }
  const std::vector<std::string> seen(condition.seen.begin(), condition.seen.end());
  for (const std::string& wanted : condition.wanted) {
    if (std::ranges::find(seen, wanted, lower_case) != seen.end()) continue;
    throw InputError(fmt::format("{}: no run has {} {}; {}", option, key, in_quotes(wanted),
                                 suggestion(wanted, seen)));
  }
}

}  // namespace

std::vector<bool> select(std::span<const std::string> texts, std::size_t count,
                         const std::function<Fields(std::size_t)>& fields_of,
                         std::string_view option) {
  std::vector<bool> selected(count, true);
  if (texts.empty()) return selected;
  std::map<std::string, Condition> conditions = parse(texts);
  std::set<std::string> keys;
  for (std::size_t run = 0; run < count; ++run) {
    const Fields fields = fields_of(run);
    for (const auto& [key, value] : fields) keys.insert(key);
    for (auto& [key, condition] : conditions) {
      bool matches = false;
      for (const std::string& text : texts_of(key, fields.find(key))) {
        condition.seen.insert(text);
        matches = matches || condition.wanted.contains(lower_case(text));
      }
      if (!matches) selected[run] = false;
    }
  }
  // That no run has failed is an answer, and not a slip.
  const bool asks_for_outcome = conditions.contains("status") || conditions.contains("reason");
  if (keys.contains("status")) {
    for (const std::string_view name : names_of(Status())) conditions["status"].seen.emplace(name);
    for (const std::string_view name : names_of(Reason())) conditions["reason"].seen.emplace(name);
  }
  for (const auto& [key, condition] : conditions) refuse_unmatched(key, condition, keys, option);
  if (asks_for_outcome || std::find(selected.begin(), selected.end(), true) != selected.end())
    return selected;
  throw InputError(fmt::format("--where: no run has all of {}", fmt::join(texts, ", ")));
}

void keep_selected(Plan& plan, std::span<const std::string> conditions) {
  const std::vector<bool> selected = select(conditions, plan.runs.size(), [&](std::size_t run) {
    return identity_of(plan.runs[run].spec);
  });
  std::vector<bool> kept = selected;
  for (std::size_t run = 0; run < plan.runs.size(); ++run) {
    plan.runs[run].selected = selected[run];
    if (!selected[run]) continue;
    for (const std::size_t baseline : plan.runs[run].baselines) kept[baseline] = true;
    if (const auto roof = plan.runs[run].roof) kept[*roof] = true;
  }
  for (PlannedHeat& heat : plan.heats)
    std::erase_if(heat, [&](std::size_t run) { return !kept[run]; });
  std::erase(plan.heats, PlannedHeat());
}

}  // namespace labbench
