#include "analysis/decode_fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "agent/protocol/model_spec.h"

namespace labbench {
namespace {

void solve(DecodeFit& fit) {
  const auto count = static_cast<double>(fit.points.size());
  double xx = 0;
  double xy = 0;
  double mean = 0;
  for (const DecodeFit::Point& point : fit.points) {
    xx += 1 / point.bytes / point.bytes;
    xy += point.tokens_per_s / point.bytes;
    mean += point.tokens_per_s / count;
  }
  fit.bytes_per_s.value = xy / xx;
  if (fit.points.front().bytes == fit.points.back().bytes) return;
  double unexplained = 0;
  double total = 0;
  for (const DecodeFit::Point& point : fit.points) {
    unexplained += std::pow(point.tokens_per_s - fit.fitted(point), 2);
    total += std::pow(point.tokens_per_s - mean, 2);
  }
  fit.bytes_per_s.half_width =
      t_for_95_percent(count - 1) * std::sqrt(unexplained / (count - 1) / xx);
  if (total > 0) fit.r2 = 1 - unexplained / total;
}

void choose_points(DecodeFit& fit, const std::vector<const RunRecord*>& records,
                   bool over_all_runs) {
  const auto having = [&](const char* metric) {
    return std::ranges::count_if(records,
                                 [&](const RunRecord* it) { return it->metrics.has(metric); });
  };
  fit.bytes_counted = having("tensor_bytes") >= having("file_bytes") ? "tensor" : "file";
  std::map<std::tuple<double, std::string, std::size_t>, DecodeFit::Point> chosen;
  for (const RunRecord* record : records) {
    const auto bytes = record->metrics.number_if_set(fit.bytes_counted + "_bytes");
    fit.left_out += bytes > 0 ? 0 : 1;
    if (!(bytes > 0)) continue;
    fit.roof_gbps = std::max(fit.roof_gbps, record->metrics.number_if_set("roof_gbps"));
    const DecodeFit::Point point{record, *bytes, record->metrics.number("decode_tps")};
    DecodeFit::Point& best = chosen
                                 .try_emplace({*bytes, record->spec.parameters.text("model"),
                                               over_all_runs ? chosen.size() : 0},
                                              point)
                                 .first->second;
    if (point.tokens_per_s > best.tokens_per_s) best = point;
  }
  for (const auto& [key, point] : chosen) fit.points.push_back(point);
}

}  // namespace

std::optional<std::string> DecodeFit::doubt() const {
  constexpr double kLeastR2 = 0.5;
  if (!bytes_per_s.half_width) return "an interval needs models of two sizes";
  if (r2.value_or(0) < kLeastR2) {
    return fmt::format(
        "the fit means nothing{}: the rate does not follow the model's size, so memory may not be "
        "what binds it",
        r2 ? fmt::format(" (R² {:.2f})", *r2) : "");
  }
  if (*bytes_per_s.half_width >= bytes_per_s.value)
    return "the fit means little, as its interval reaches zero; add models of other sizes";
  return std::nullopt;
}

std::vector<DecodeFit> decode_fits(std::span<const Entry> entries, bool over_all_runs) {
  const auto is_served = [](const RunRecord& it) {
    return it.spec.parameters.is("mode", "latency");
  };
  std::set<std::string> benched;
  std::map<std::string, std::size_t> failed;
  for (const Entry& entry : entries) {
    const RunRecord& record = *entry.record;
    if (record.spec.workload != kLlamaWorkload) continue;
    if (record.metrics.has("decode_tps") && !is_served(record)) benched.insert(record.spec.device);
    if (record.status != Status::ok) ++failed[record.spec.device];
  }
  std::map<std::tuple<std::string, std::string, bool, std::string>, std::vector<const RunRecord*>>
      groups;
  for (const Entry& entry : entries) {
    const RunRecord& record = *entry.record;
    if (record.spec.workload != kLlamaWorkload || !record.metrics.has("decode_tps") ||
        (is_served(record) && benched.contains(record.spec.device))) {
      continue;
    }
    groups[{record.spec.device, record.metrics.has("runtime") ? record.metrics.text("runtime") : "",
            runs_model_on_gpu(record.spec), record.environment.value().cpu_model}]
        .push_back(&record);
  }
  std::vector<DecodeFit> fits;
  for (const auto& [key, records] : groups) {
    const auto& [device, runtime, on_gpu, cpu] = key;
    DecodeFit fit{
        .device = device, .runtime = runtime, .on_gpu = on_gpu, .left_out = failed[device]};
    choose_points(fit, records, over_all_runs);
    if (!fit.points.empty()) solve(fits.emplace_back(std::move(fit)));
  }
  return fits;
}

}  // namespace labbench
