#include "src/campaign/measure_heat.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <random>

#include "agent/protocol/sha256.h"
#include "analysis/metrics.h"
#include "analysis/sample_check.h"
#include "analysis/stopping_rule.h"

namespace labbench {
namespace {

// Never the same twice: measuring a heat again must not pair new rounds with old ones.
std::string new_heat_id() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}", entropy(), entropy());
}

std::vector<Contestant> line_up(const Plan& plan, std::span<const std::size_t> runs) {
  std::map<std::size_t, std::size_t> places;
  for (const std::size_t run : runs) places.emplace(run, places.size());
  const Measurement start{.heat = new_heat_id(),
                          .started_utc = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))};
  std::vector<Contestant> contestants(runs.size(), {start});
  for (const auto& [run, place] : places) {
    for (const std::size_t baseline : plan.runs[run].baselines) {
      if (places.contains(baseline)) contestants[place].baselines.push_back(places[baseline]);
    }
  }
  return contestants;
}

// The order of turns follows from the run ids, and so from the sweep's seed and the repeat.
OpenHeat request_for(const Plan& plan, std::span<const std::size_t> runs,
                     const StoppingRule& rule) {
  OpenHeat request{.round_s = rule.round_s()};
  Sha256 ids;
  for (const std::size_t run : runs) ids.add(request.runs.emplace_back(plan.runs[run].spec).id);
  request.order_seed = std::stoull(ids.finish().substr(0, 16), nullptr, 16);
  return request;
}

// One device's nonsense must not end the campaign of the others, or be stored as a result.
[[noreturn]] void refuse(const std::string& fault) {
  throw LinkLost("the agent sent results that make no sense: " + fault);
}

void require_metrics(const RunSpec& spec, const Environment& environment,
                     const Measurement& measurement) {
  if (measurement.failure) return;
  RunRecord record{.spec = spec, .environment = environment, .measurements = {measurement}};
  try {
    derive_metrics(record);
  } catch (const std::exception& error) {
    refuse(error.what());
  }
}

}  // namespace

std::vector<Measurement> measure_heat(AgentLink& link, const Plan& plan,
                                      std::span<const std::size_t> runs, HeatProgress& progress) {
  const RunSpec& first = plan.runs[runs.front()].spec;
  const StoppingRule rule(first.parameters);
  link.open_heat(request_for(plan, runs, rule), [&] {
    progress.note(first.device +
                  ": waiting for another labbench that is measuring on this machine");
  });
  std::vector<Contestant> heat = line_up(plan, runs);
  std::optional<StopCause> cause;
  std::vector<std::optional<double>> precision;
  for (std::size_t rounds = 1; !cause; ++rounds) {
    std::vector<RunResult> results = link.run_round();
    for (std::size_t place = 0; place < heat.size(); ++place) {
      Measurement& measurement = heat[place].measurement;
      RunResult& result = results[place];
      if (result.failure) measurement.failure = result.failure;
      if (result.facts) measurement.facts = result.facts;
      if (result.round) measurement.rounds.push_back(std::move(*result.round));
      if (const auto fault = fault_in(measurement)) refuse(*fault);
    }
    // A roof's samples are of different probes, so their mean time says nothing.
    precision = first.workload == kRoofWorkload ? decltype(precision)(1) : precision_reached(heat);
    progress.show_rounds(rounds, std::ranges::max(precision));
    cause = rule.verdict(heat);
  }
  link.close_heat();

  std::vector<Measurement> measurements;
  for (std::size_t place = 0; place < heat.size(); ++place) {
    Measurement& measurement = measurements.emplace_back(std::move(heat[place].measurement));
    measurement.stopped_by = measurement.failure ? StopCause::failure : *cause;
    measurement.precision_reached = precision[place];
    require_metrics(plan.runs[runs[place]].spec, link.environment(), measurement);
  }
  return measurements;
}

}  // namespace labbench
