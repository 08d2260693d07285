#include "src/monitor/board.h"

#include <algorithm>
#include <chrono>
#include <map>

namespace labbench {
namespace {

std::optional<double> figure_of(const RunRecord& record, std::string_view metric) {
  const auto* number = std::get_if<double>(record.metrics.find(metric));
  return number == nullptr ? std::nullopt : std::optional(*number);
}

}  // namespace

Board::Board(const Plan& plan) : runs_(plan.runs.size()) {
  std::map<std::string_view, std::size_t> numbers;
  for (const Device& device : plan.devices) numbers.emplace(device.name, numbers.size());
  state_.devices.resize(plan.devices.size());
  state_.results.reserve(kMostResults);
  for (const PlannedHeat& heat : plan.heats) {
    for (const std::size_t run : heat) {
      const RunSpec& spec = plan.runs[run].spec;
      runs_[run] = {numbers.at(spec.device), spec.workload != kRoofWorkload, std::nullopt};
      DeviceRow& device = state_.devices[runs_[run].device];
      device.finished = false;
      if (runs_[run].counted) ++device.pending_runs;
    }
  }
}

void Board::post_heats(const Heats& heats) noexcept {
  const std::lock_guard lock(mutex_);
  state_.heats = heats;
}

void Board::post_link(std::size_t device, LinkEvent event) noexcept {
  const std::lock_guard lock(mutex_);
  DeviceRow& row = state_.devices[device];
  if (event == LinkEvent::opened) ++row.connections;
  if (event == LinkEvent::closed || event == LinkEvent::lost) --row.connections;
  if (event == LinkEvent::lost) ++row.losses;
  if (event == LinkEvent::finished) row.finished = true;
  if (event == LinkEvent::given_up) row.given_up = true;
}

void Board::post_record(std::size_t run, const std::optional<RunRecord>& record) noexcept {
  const std::lock_guard lock(mutex_);
  RunRow& row = runs_[run];
  if (!row.counted) return;
  DeviceRow& device = state_.devices[row.device];
  const auto count = [&]() -> int& {
    return row.status ? device.runs[static_cast<std::size_t>(*row.status)] : device.pending_runs;
  };
  std::vector<Result>& results = state_.results;
  if (row.status == Status::ok)
    std::erase_if(results, [&](const Result& result) { return result.run == run; });
  --count();
  row.status = record ? std::optional(record->status) : std::nullopt;
  ++count();
  if (!record || record->status != Status::ok) return;
  if (results.size() == kMostResults) results.erase(results.begin());
  Result& result = results.emplace_back();
  result.run = run;
  for (std::size_t at = 0; at < kResultFigures.size(); ++at)
    result.figures[at] = figure_of(*record, kResultFigures[at].metric);
}

void Board::post_readings(std::span<const std::size_t> runs,
                          std::span<const std::optional<RunRecord>> records) noexcept {
  if (runs.empty()) return;
  Readings readings;
  readings.ended_unix_s =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  for (const std::size_t run : runs) {
    const std::optional<RunRecord>& record = records[run];
    if (!record) continue;
    readings.cpu_celsius = std::max(readings.cpu_celsius, figure_of(*record, "temperature_c"));
    readings.gpu_celsius = std::max(readings.gpu_celsius, figure_of(*record, "gpu_temperature_c"));
    readings.watts = std::max(readings.watts, figure_of(*record, "power_w"));
  }
  const std::lock_guard lock(mutex_);
  state_.devices[runs_[runs.front()].device].readings = readings;
}

Board::State Board::read() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

}  // namespace labbench
