#include "src/campaign/estimate.h"

#include <algorithm>
#include <cmath>

#include "agent/protocol/turns.h"
#include "analysis/stopping_rule.h"

namespace labbench {

HeatEstimate estimate_heat(const Plan& plan, std::span<const std::size_t> runs) {
  constexpr WorkloadRules::Guess kRoofGuess{.start_s = 0.06, .call_s = 0.03};
  if (runs.empty()) return {};
  double starts_s = 0;
  double lap_s = 0;
  double longest_turn_s = 0;
  bool one_shot = false;
  for (const std::size_t run : runs) {
    const RunSpec& spec = plan.runs[run].spec;
    const WorkloadRules* rules = find_workload(spec.workload);
    const WorkloadRules::Guess guess = rules == nullptr ? kRoofGuess : rules->guess(spec);
    const double turn_s = std::max(guess.call_s, kTurnS);
    one_shot = guess.one_shot;
    starts_s += guess.start_s + (one_shot ? 0 : guess.call_s) +
                spec.parameters.number_if_set("idle").value_or(0);
    lap_s += turn_s;
    longest_turn_s = std::max(longest_turn_s, turn_s);
  }
  const StoppingRule rule(plan.runs[runs.front()].spec.parameters);
  const int laps = one_shot ? 1 : laps_in_round(rule.round_s(), longest_turn_s);
  const std::size_t rounds = rule.most_rounds(laps * longest_turn_s);
  const double sustain_s =
      plan.runs[runs.front()].spec.parameters.number_if_set("sustain").value_or(0);
  return {rounds, sustain_s + static_cast<double>(rounds) * (starts_s + laps * lap_s)};
}

}  // namespace labbench
