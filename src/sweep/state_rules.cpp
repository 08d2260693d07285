#include "src/sweep/state_rules.h"

#include <fmt/format.h>

#include <set>

#include "agent/protocol/cpu_list.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

using Text = std::string_view;

Choice read_governor(Text text, const Definitions& /*unused*/) {
  const std::string name = squeezed(text);
  if (!name.empty() &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == Text::npos)
    return {name};
  throw InputError(fmt::format(
      "governor cannot be {}; it must be a name like performance or powersave", in_quotes(text)));
}

Choice read_cpus(Text text, const Definitions& /*unused*/) {
  constexpr std::int64_t kLastCpu = 8191;
  const std::string list = squeezed(text);
  if (list.find_first_of("0123456789") != 0)
    return {read_choice("cores", text, {"performance", "efficiency"})};
  std::set<int> cpus;
  for (const Text range : split(list, ',')) {
    const std::size_t dash = range.find('-');
    const std::int64_t first = read_integer("a CPU in cores", range.substr(0, dash), 0, kLastCpu);
    const std::int64_t last =
        read_integer("the end of a range in cores", range.substr(dash + 1), first, kLastCpu);
    for (auto cpu = first; cpu <= last; ++cpu) cpus.insert(static_cast<int>(cpu));
  }
  return {cpu_list_text({cpus.begin(), cpus.end()})};
}

Choice read_sustain(Text text, const Definitions& /*unused*/) {
  constexpr double kUsualS = 1200;
  constexpr double kMostS = 7200;
  if (const std::string word = squeezed(text); word == "on" || word == "true" || word == "yes")
    return {kUsualS};
  const double seconds = read_seconds("sustain", text);
  if (seconds > kMostS) throw InputError("sustain can be 2h at most");
  return {seconds};
}

}  // namespace

std::vector<Parameter> state_parameters() {
  using None = const Definitions&;
  return {
      {"governor", read_governor},
      {"frequency",
       [](Text text, None) {
         return Choice{read_quantity("frequency", text,
                                     {{"", 1}, {"khz", 1e-3}, {"mhz", 1}, {"ghz", 1e3}}, 10, 10'000,
                                     "a clock like 1500MHz or 2.4GHz")};
       }},
      {.name = "cores", .read = read_cpus, .takes_lists = true},
      {"cooldown",
       [](Text text, None) {
         return Choice{read_quantity("cooldown", text, {{"", 1}, {"c", 1}, {"°c", 1}}, -40, 120,
                                     "a temperature like 55C")};
       }},
      {"sustain", read_sustain},
      {"start",
       [](Text text, None) {
         return Choice{read_choice("start", text, {"process", "disk"})};
       }},
      {"idle",
       [](Text text, None) {
         const std::string time = squeezed(text);
         return Choice{time == "0" || time == "0s" ? 0.0 : read_seconds("idle", text)};
       }},
      {"sensors",
       [](Text text, None) { return Choice{read_switch("sensors", text) ? "on" : "off"}; }},
      {"sample_hz",
       [](Text text, None) {
         return Choice{read_quantity("sample_hz", text, {{"", 1}, {"hz", 1}}, 0.1, 1000,
                                     "a rate from 0.1 to 1000")};
       }},
  };
}

void resolve_state(RunSpec& spec) {
  Fields& parameters = spec.parameters;
  if (parameters.is("sensors", "off")) parameters.erase("sample_hz");
  if (!parameters.has("start") && (spec.before || parameters.has("idle")))
    parameters.set("start", "process");
  if (parameters.has("start") && parameters.has("sustain")) {
    throw InputError(
        "`sustain` measures a hot machine, and cannot go with `start`, `idle` or `before`");
  }
}

}  // namespace labbench
