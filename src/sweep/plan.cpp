#include "src/sweep/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "agent/protocol/failure.h"
#include "agent/protocol/gemm_spec.h"
#include "agent/protocol/model_spec.h"
#include "agent/protocol/sha256.h"
#include "src/sweep/state_rules.h"

namespace labbench {
namespace {

// A line for each, in alphabetical order.
void append_fields(std::string& text, std::string_view prefix, const Fields& fields,
                   const std::vector<std::string>& left_out = {}) {
  std::vector<const Fields::Entry*> entries;
  for (const Fields::Entry& entry : fields) {
    if (!std::ranges::binary_search(left_out, entry.first)) entries.push_back(&entry);
  }
  std::ranges::sort(entries, {}, &Fields::Entry::first);
  for (const Fields::Entry* entry : entries) {
    text.append(prefix)
        .append(entry->first)
        .append("=")
        .append(to_text(entry->second))
        .append("\n");
  }
}

void append_definition(std::string& text, const KernelDefinition& kernel) {
  if (kernel.builtin) text += "kernel.builtin=" + *kernel.builtin + "\n";
  if (!kernel.candidate) return;
  for (const CandidateLibrary& library : kernel.candidate->libraries) {
    text += fmt::format("kernel.library.{}={}\n", library.arch, library.sha256);
  }
  text += fmt::format("kernel.symbol={}\nkernel.options={}\n", kernel.candidate->symbol,
                      kernel.candidate->options);
  if (const auto api = kernel.candidate->api) text += fmt::format("kernel.api={}\n", name_of(*api));
}

// What a heat's runs have in common, device and repeat aside. Short enough to need no allocation.
std::string problem_key(const RunSpec& spec, const Sweep& sweep) {
  std::string text = spec.workload + "\n";
  append_fields(text, "", spec.parameters, sweep.interleave);
  if (sweep.seed.command) text += fmt::format("{}", fmt::join(sweep.seed.command->argv, "\n"));
  if (sweep.seed.before) text += fmt::format("\nbefore {}", fmt::join(*sweep.seed.before, "\n"));
  return sha256(text).substr(0, 15);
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

template <class T>
std::size_t text_bytes_in(const T& value) {
  std::size_t bytes = 0;
  if constexpr (std::is_same_v<T, std::string>) {
    bytes = value.size();
  } else if constexpr (std::is_same_v<T, Fields::Entry>) {
    const auto* text = std::get_if<std::string>(&value.second);
    bytes = value.first.size() + (text == nullptr ? 0 : text->size());
  } else if constexpr (requires { value.has_value(); }) {
    bytes = value ? text_bytes_in(*value) : 0;
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& item : value) bytes += sizeof(std::string) + text_bytes_in(item);
  } else if constexpr (std::is_class_v<T>) {
    const_cast<T&>(value).members(
        [&](auto /*name*/, const auto& it) { bytes += text_bytes_in(it); });
  }
  return bytes;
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

  void add(const Sweep& sweep, const Device& device, std::int64_t repeat) {
    std::vector<std::size_t> position(sweep.axes.size() - 1);
    do {
      RunSpec spec = sweep.seed;
      spec.device = device.name;
      spec.limits = device.limits();
      spec.repeat = repeat;
      for (std::size_t axis = 0; axis < position.size(); ++axis) {
        choose(spec, sweep.axes[axis].name, sweep.axes[axis].choices[position[axis]]);
      }
      add_last_axis(sweep, spec);
    } while (advance(position, sweep.axes));
  }

 private:
  static void choose(RunSpec& spec, std::string_view name, const Choice& choice) {
    spec.parameters.set(name, choice.value);
    spec.labels.set_all(choice.labels);
  }

  void add_last_axis(const Sweep& sweep, const RunSpec& problem) {
    std::vector<std::size_t> runs;
    std::vector<std::size_t> chosen;
    for (const Choice& last : sweep.axes.back().choices) {
      RunSpec spec = problem;
      spec.parameters.reserve(problem.parameters.size() + 2);
      choose(spec, sweep.axes.back().name, last);
      // A rule may name a value as it was written, or as it turns out.
      const bool is_left_out = is_excluded(spec, sweep) || is_excluded(resolve(spec, sweep), sweep);
      if ((text_bytes_ += text_bytes_in(spec)) > kMostPlanBytes)
        sweep.place.refuse(
            "with this sweep the file's runs pass the limit of 256 MiB of text; split it up");
      if (is_left_out) continue;
      runs.push_back(add_run(std::move(spec), sweep));
      if (to_text(last.value) == sweep.baseline ||
          (sweep.baseline == kBestVendor && is_vendors(plan_.runs[runs.back()].spec)))
        chosen.push_back(runs.back());
    }
    if (chosen.empty() && !runs.empty() && sweep.baseline == kBestVendor) {
      sweep.place.refuse(
          "`baseline: best-vendor` needs a vendor's kernel in `kernel`, such as openblas");
    }
    for (const std::size_t run : runs) {
      std::vector<std::size_t>& baselines = plan_.runs[run].baselines;
      if (std::ranges::count(chosen, run) > 0) continue;
      for (const std::size_t baseline : chosen) {
        if (std::ranges::count(baselines, baseline) == 0) baselines.push_back(baseline);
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
      resolve_state(spec);
      sweep.rules->resolve(spec, definitions_);
    } catch (const InputError& error) {
      sweep.place.refuse(error.what());
    }
    return spec;
  }

  std::size_t add_run(RunSpec spec, const Sweep& sweep) {
    spec.id = run_id(spec);
    const auto [run, is_new] = runs_by_id_.emplace(spec.id, plan_.runs.size());
    if (!is_new) {
      if (!spec.command) merge_labels(plan_.runs[run->second].spec.labels, spec.labels);
      return run->second;
    }
    const std::size_t problem =
        problems_.emplace(problem_key(spec, sweep), problems_.size()).first->second;
    const auto heat =
        heats_.try_emplace({problem, spec.repeat, spec.device}, plan_.heats.size()).first;
    plan_.heats.resize(heats_.size());
    plan_.heats[heat->second].push_back(run->second);
    plan_.runs.push_back({.spec = std::move(spec), .problem = problem});
    return run->second;
  }

  const Definitions& definitions_;
  Plan& plan_;
  std::size_t text_bytes_ = 0;
  std::unordered_map<std::string, std::size_t> runs_by_id_;
  std::unordered_map<std::string, std::size_t> problems_;
  std::map<std::tuple<std::size_t, std::int64_t, std::string>, std::size_t> heats_;
};

}  // namespace

std::string identity_text(const RunSpec& spec) {
  std::string text =
      fmt::format("device={}\nworkload={}\nrepeat={}\n", spec.device, spec.workload, spec.repeat);
  append_fields(
      text, "", spec.parameters,
      spec.weights_file ? std::vector<std::string>{"weights"} : std::vector<std::string>());
  if (spec.weights_file) text += "weights=" + weights_key(spec) + "\n";
  if (spec.kernel_definition) append_definition(text, *spec.kernel_definition);
  if (spec.limits) append_fields(text, "limit.", *spec.limits);
  for (const std::string& word : spec.before.value_or(std::vector<std::string>()))
    text += fmt::format("before.{}={}\n", word.size(), word);
  if (spec.command) {
    for (const std::string& word : spec.command->argv)
      text += fmt::format("argv.{}={}\n", word.size(), word);
    for (const InputFile& file : spec.command->files)
      text += fmt::format("file.{}={}\n", file.name, file.sha256);
  }
  if (spec.model) {
    for (const InputFile& file : spec.model->files) text += "model.file=" + file.sha256 + "\n";
    if (spec.model->on_device) text += "model.on_device=" + *spec.model->on_device + "\n";
  }
  return text;
}

std::string run_id(const RunSpec& spec) { return sha256(identity_text(spec)).substr(0, 16); }

std::vector<std::string> baseline_ids(const Plan& plan, const PlannedRun& run) {
  std::vector<std::string> ids(run.baselines.size());
  std::ranges::transform(run.baselines, ids.begin(),
                         [&](std::size_t at) { return plan.runs[at].spec.id; });
  return ids;
}

std::vector<const RunSpec*> specs_of(const Plan& plan, std::span<const std::size_t> runs) {
  std::vector<const RunSpec*> specs(runs.size());
  std::ranges::transform(runs, specs.begin(),
                         [&](std::size_t run) { return &plan.runs[run].spec; });
  return specs;
}

double count_combinations(const Sweep& sweep) {
  double count = 0;
  for (const Device* device : sweep.devices)
    count += static_cast<double>(sweep.repeats_on(*device));
  for (const Axis& axis : sweep.axes) count *= static_cast<double>(axis.choices.size());
  return count;
}

void expand(std::span<const Sweep> sweeps, const Definitions& definitions, Plan& plan) {
  Expander expander(definitions, plan);
  for (const Sweep& sweep : sweeps) {
    for (const Device* device : sweep.devices) {
      for (std::int64_t repeat = 1; repeat <= sweep.repeats_on(*device); ++repeat) {
        expander.add(sweep, *device, repeat);
      }
    }
  }
  std::ranges::stable_sort(
      plan.heats, {}, [&](const PlannedHeat& heat) { return plan.runs[heat.front()].spec.repeat; });
}

void add_roofs(Plan& plan) {
  std::map<std::string, std::size_t> positions;
  std::vector<PlannedRun> roofs;
  std::vector<PlannedHeat> heats;
  for (PlannedRun& run : plan.runs) {
    if (run.spec.workload != "gemm" &&
        (run.spec.workload != kLlamaWorkload || runs_model_on_gpu(run.spec)))
      continue;
    RunSpec spec{.device = run.spec.device,
                 .workload = std::string(kRoofWorkload),
                 .limits = run.spec.limits};
    for (const std::string_view name : kRoofParameters) {
      if (const Value* value = run.spec.parameters.find(name)) spec.parameters.set(name, *value);
    }
    if (is_on_gpu(run.spec)) {
      spec.parameters.set("gpu", run.spec.parameters.integer("gpu"));
      spec.parameters.set("api", std::string(name_of(kernel_of(run.spec).api)));
    }
    std::string key = spec.device + "\n";
    append_fields(key, "", spec.parameters);
    const auto [roof, is_new] = positions.try_emplace(key, plan.runs.size() + roofs.size());
    run.roof = roof->second;
    if (!is_new) continue;
    spec.parameters.set("rounds", std::int64_t{5});
    spec.id = run_id(spec);
    roofs.push_back({std::move(spec)});
    heats.push_back({roof->second});
  }
  plan.runs.insert(plan.runs.end(), roofs.begin(), roofs.end());
  plan.heats.insert(plan.heats.begin(), heats.begin(), heats.end());
}

}  // namespace labbench
