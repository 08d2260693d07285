#include "src/sweep/workload_rules.h"

#include <fmt/format.h>
#include <algorithm>

#include "src/sweep/command_rules.h"
#include "src/sweep/gemm_rules.h"
#include "src/sweep/input_error.h"
#include "src/sweep/model_rules.h"
#include "src/sweep/state_rules.h"
#include "src/sweep/values.h"

namespace labbench {

std::vector<Parameter> common_parameters(std::string_view default_max_time) {
  using Text = std::string_view;
  std::vector<Parameter> parameters{
      {"precision",
       [](Text text, const Definitions&) -> Choice {
         const double share = read_share("precision", text);
         if (share == 0) throw InputError("precision cannot be 0; for a fixed count, set `rounds`");
         return {share};
       },
       "1%"},
      {"max_time",
       [](Text text, const Definitions&) { return Choice{read_seconds("max_time", text)}; },
       default_max_time},
      {"rounds",
       [](Text text, const Definitions&) {
         return Choice{read_integer("rounds", text, 1, 100'000)};
       }},
      {"seed",
       [](Text text, const Definitions&) {
         return Choice{read_integer("seed", text, 0, (std::int64_t{1} << 53) - 1)};
       },
       "1"},
  };
  std::ranges::move(state_parameters(), std::back_inserter(parameters));
  return parameters;
}

Choice read_threads(std::string_view text, const Definitions& /*unused*/) {
  constexpr std::int64_t kMostThreads = 1024;
  if (squeezed(text) == "all") return {"all"};
  try {
    return {read_integer("threads", text, 1, kMostThreads)};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, or \"all\"", error.what()));
  }
}

bool is_stopping_parameter(std::string_view name) {
  return name == "precision" || name == "max_time" || name == "rounds";
}

std::span<const WorkloadRules> workloads() {
  static const std::vector<WorkloadRules> kAll{gemm_rules(), command_rules(), llama_rules(),
                                               onnx_rules()};
  return kAll;
}

const WorkloadRules* find_workload(std::string_view name) {
  const auto found = std::ranges::find(workloads(), name, &WorkloadRules::name);
  return found == workloads().end() ? nullptr : &*found;
}

}  // namespace labbench
