#include "src/sweep/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "agent/protocol/sha256.h"

namespace labbench {
namespace {

// One line for each thing that defines the run, parameters in alphabetical order. No name or value
// can hold a line break.
std::string canonical_text(const RunSpec& spec, const std::vector<std::string>& left_out) {
  std::vector<const Fields::Entry*> parameters;
  for (const Fields::Entry& entry : spec.parameters) {
    if (!std::ranges::binary_search(left_out, entry.first)) parameters.push_back(&entry);
  }
  std::ranges::sort(parameters, {}, &Fields::Entry::first);
  std::string text =
      fmt::format("device={}\nworkload={}\nrepeat={}\n", spec.device, spec.workload, spec.repeat);
  for (const Fields::Entry* entry : parameters) {
    text.append(entry->first).append("=").append(to_text(entry->second)).append("\n");
  }
  return text;
}

bool is_excluded(const RunSpec& spec, const Sweep& sweep) {
  return std::ranges::any_of(sweep.exclusions, [&](const Exclusion& exclusion) {
    return std::ranges::all_of(exclusion, [&](const auto& condition) {
      const auto& [name, values] = condition;
      if (name == "device") return values.contains(spec.device);
      const Value* value = spec.parameters.find(name);
      return value != nullptr && values.contains(*value);
    });
  });
}

// Like an odometer. False once it is back at the start.
bool advance(std::vector<std::size_t>& position, const std::vector<Axis>& axes) {
  for (std::size_t axis = position.size(); axis-- > 0;) {
    if (++position[axis] < axes[axis].choices.size()) return true;
    position[axis] = 0;
  }
  return false;
}

class Expander {
 public:
  Expander(const Definitions& definitions, Plan& plan) : definitions_(definitions), plan_(plan) {}

  void add(const Sweep& sweep, const std::string& device, std::int64_t repeat) {
    std::vector<std::size_t> position(sweep.axes.size() - 1);
    do {
      RunSpec spec{.device = device,
                   .workload = std::string(sweep.rules->name),
                   .repeat = repeat,
                   .timeout_s = sweep.timeout_s};
      for (std::size_t axis = 0; axis < position.size(); ++axis) {
        choose(spec, sweep.axes[axis].name, sweep.axes[axis].choices[position[axis]]);
      }
      add_kernels(sweep, spec);
    } while (advance(position, sweep.axes));
  }

 private:
  static void choose(RunSpec& spec, std::string_view name, const Choice& choice) {
    spec.parameters.set(name, choice.value);
    spec.labels.set_all(choice.labels);
  }

  void add_kernels(const Sweep& sweep, const RunSpec& problem) {
    std::vector<std::size_t> runs;
    std::optional<std::size_t> baseline;
    for (const Choice& kernel : sweep.axes.back().choices) {
      RunSpec spec = problem;
      spec.parameters.reserve(problem.parameters.size() + 2);
      choose(spec, sweep.axes.back().name, kernel);
      // A rule may name a value as it was written, or as it turns out.
      if (is_excluded(spec, sweep) || is_excluded(resolve(spec, sweep), sweep)) continue;
      runs.push_back(add_run(std::move(spec), sweep));
      if (to_text(kernel.value) == sweep.baseline) baseline = runs.back();
    }
    for (const std::size_t run : runs) {
      std::vector<std::size_t>& baselines = plan_.runs[run].baselines;
      if (baseline && run != baseline && std::ranges::count(baselines, *baseline) == 0) {
        baselines.push_back(*baseline);
      }
    }
  }

  const RunSpec& resolve(RunSpec& spec, const Sweep& sweep) const {
    if (spec.parameters.has("rounds")) {
      spec.parameters.erase("precision");
      spec.parameters.erase("max_time");
    }
    if (sweep.interleave != sweep.rules->interleave) {
      spec.parameters.set("interleave", sweep.interleave.empty()
                                            ? "none"
                                            : fmt::format("{}", fmt::join(sweep.interleave, "+")));
    }
    try {
      sweep.rules->resolve(spec, definitions_);
    } catch (const InputError& error) {
      sweep.place.refuse(error.what());
    }
    return spec;
  }

  std::size_t add_run(RunSpec spec, const Sweep& sweep) {
    spec.id = run_id(spec);
    const auto [run, is_new] = runs_by_id_.emplace(spec.id, plan_.runs.size());
    if (!is_new) return run->second;
    const std::string key = sha256(canonical_text(spec, sweep.interleave)).substr(0, 15);
    const auto heat = heats_by_key_.emplace(key, plan_.heats.size()).first;
    plan_.heats.resize(heats_by_key_.size());
    plan_.heats[heat->second].push_back(run->second);
    plan_.runs.push_back({std::move(spec)});
    return run->second;
  }

  const Definitions& definitions_;
  Plan& plan_;
  std::unordered_map<std::string, std::size_t> runs_by_id_;
  std::unordered_map<std::string, std::size_t> heats_by_key_;
};

}  // namespace

std::string run_id(const RunSpec& spec) {
  std::string text = canonical_text(spec, {});
  if (spec.kernel_definition) text += "kernel.builtin=" + spec.kernel_definition->builtin + "\n";
  return sha256(text).substr(0, 16);
}

std::vector<std::string> baseline_ids(const Plan& plan, const PlannedRun& run) {
  std::vector<std::string> ids(run.baselines.size());
  std::ranges::transform(run.baselines, ids.begin(),
                         [&](std::size_t at) { return plan.runs[at].spec.id; });
  return ids;
}

double count_combinations(const Sweep& sweep) {
  auto count = static_cast<double>(sweep.repeats) * static_cast<double>(sweep.devices.size());
  for (const Axis& axis : sweep.axes) count *= static_cast<double>(axis.choices.size());
  return count;
}

void expand(std::span<const Sweep> sweeps, const Definitions& definitions, Plan& plan) {
  Expander expander(definitions, plan);
  for (const Sweep& sweep : sweeps) {
    for (const std::string& device : sweep.devices) {
      for (std::int64_t repeat = 1; repeat <= sweep.repeats; ++repeat) {
        expander.add(sweep, device, repeat);
      }
    }
  }
  std::ranges::stable_sort(
      plan.heats, {}, [&](const PlannedHeat& heat) { return plan.runs[heat.front()].spec.repeat; });
}

void add_roofs(Plan& plan) {
  std::map<std::pair<std::string, Value>, std::size_t> positions;
  std::vector<PlannedRun> roofs;
  std::vector<PlannedHeat> heats;
  for (PlannedRun& run : plan.runs) {
    const Value* threads = run.spec.parameters.find("threads");
    if (threads == nullptr) continue;
    const auto [roof, is_new] =
        positions.try_emplace({run.spec.device, *threads}, plan.runs.size() + roofs.size());
    run.roof = roof->second;
    if (!is_new) continue;
    RunSpec spec{.device = run.spec.device, .workload = std::string(kRoofWorkload)};
    spec.parameters.set("threads", *threads);
    spec.parameters.set("rounds", std::int64_t{5});
    spec.id = run_id(spec);
    roofs.push_back({std::move(spec)});
    heats.push_back({roof->second});
  }
  plan.runs.insert(plan.runs.end(), roofs.begin(), roofs.end());
  plan.heats.insert(plan.heats.begin(), heats.begin(), heats.end());
}

}  // namespace labbench
