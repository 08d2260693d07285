#include "analysis/command_metrics.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <exception>
#include <sstream>

#include "agent/protocol/json.h"
#include "agent/protocol/text.h"
#include "agent/protocol/turns.h"
#include "analysis/statistics.h"

namespace labbench {
namespace {

using json::Json;

// ^ and $ match at each line.
RE2 compile(const std::string& regex) { return {"(?m)" + regex, RE2::Quiet}; }

// All of it: "1,234" is not 1.
std::optional<double> number_in(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<double> pick_from_json(const Json::json_pointer& pointer, std::string_view text) {
  try {
    const Json document = json::parse_document(text);
    const Json& value = document.at(pointer);
    if (value.is_string()) return number_in(value.get_ref<const std::string&>());
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void derive_picked(RunRecord& record, const MetricRule& rule) {
  std::vector<double> values;
  for (const Round& round : record.measurements.front().rounds) {
    const Invocation& invocation = round.invocation.value();
    const auto value = pick_metric(rule, invocation.output);
    if (!value) {
      const std::string why =
          fmt::format("{} finds no number in the {}output of round {}",
                      rule.regex.value_or(rule.json_pointer.value_or("")),
                      invocation.output_cut ? "last 256 KiB of the " : "", values.size() + 1);
      record.absent.set(rule.name, why);
      record.warnings.push_back(rule.name + ": " + why);
      return;
    }
    values.push_back(*value);
  }
  const Mean mean = arithmetic_mean(values);
  record.metrics.set(rule.name, mean.value);
  if (!mean.half_width) return;
  record.metrics.set(rule.name + "_lo", mean.value - *mean.half_width);
  record.metrics.set(rule.name + "_hi", mean.value + *mean.half_width);
}

}  // namespace

std::optional<std::string> fault_in(const MetricRule& rule) {
  if (rule.regex) {
    const RE2 regex = compile(*rule.regex);
    if (!regex.ok()) return "this is not a regular expression: " + regex.error();
    if (regex.NumberOfCapturingGroups() != 1)
      return "the expression needs one group around the number, like 'took (\\S+) ms'";
    return std::nullopt;
  }
  try {
    static_cast<void>(Json::json_pointer(rule.json_pointer.value()));
    return std::nullopt;
  } catch (const Json::exception&) {
    return "this is not a JSON pointer, like /results/0/tokens_per_s";
  }
}

std::optional<double> pick_metric(const MetricRule& rule, std::string_view output) {
  std::optional<double> last;
  if (rule.regex) {
    const RE2 regex = compile(*rule.regex);
    // Always within the whole text, or ^ would match wherever the last match ended.
    const re2::StringPiece text(output.data(), output.size());
    std::array<re2::StringPiece, 2> match;
    for (std::size_t from = 0;
         from < text.size() &&
         regex.Match(text, from, text.size(), RE2::UNANCHORED, match.data(), match.size());) {
      if (!match[1].empty()) last = number_in({match[1].data(), match[1].size()});
      from = std::max<std::size_t>(from + 1, match[0].data() + match[0].size() - text.data());
    }
    return last;
  }
  const Json::json_pointer pointer(rule.json_pointer.value());
  if (const auto whole = pick_from_json(pointer, output)) return whole;
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    if (const auto value = pick_from_json(pointer, line)) last = value;
  }
  return last;
}

bool is_reserved_name(std::string_view name) {
  constexpr std::string_view kNames =
      "id campaign device workload argv repeat seed precision max_time rounds interleave status "
      "reason detail warnings absent arch node environment check heat estimate_s time_s time_lo_s "
      "time_hi_s cpu_s peak_memory_bytes rounds_measured cpu_quota_cores memory_limit_bytes "
      "throttled_fraction throttled_s steal_s sensors sample_hz governor frequency cores cooldown "
      "sustain start idle before first_call_s first_call_lo_s first_call_hi_s power_w idle_power_w "
      "temperature_c clock_mhz gpu_temperature_c gpu_clock_mhz foreign_load_cores sampling_share "
      "sustain_s sustained_slowdown steady_temperature_c baseline metric speedup verdict method "
      "units p_value q_value build";
  return std::ranges::count(split(kNames, ' '), name) > 0 || name.starts_with("energy_") ||
         name.starts_with("net_energy_");
}

void derive_command_metrics(RunRecord& record) {
  const std::vector<Round>& rounds = record.measurements.front().rounds;
  std::uint64_t peak_bytes = 0;
  double cpu_s = 0;
  for (const Round& round : rounds) {
    peak_bytes = std::max(peak_bytes, round.invocation.value().peak_memory_bytes);
    cpu_s +=
        static_cast<double>(round.invocation->cpu_ns) / 1e9 / static_cast<double>(rounds.size());
  }
  record.metrics.set("peak_memory_bytes", static_cast<std::int64_t>(peak_bytes));
  record.metrics.set("cpu_s", cpu_s);
  for (const MetricRule& rule : record.spec.command.value().metrics) derive_picked(record, rule);
  if (record.environment.value().cpu_period_s >
      record.metrics.number("time_s") / kQuotaPeriodsATurn) {
    record.warnings.emplace_back(
        "the program ends within ten periods of the CPU quota, so it may not have met the quota");
  }
}

}  // namespace labbench
