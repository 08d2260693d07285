#include "analysis/figures/trace_figure.h"

#include <algorithm>
#include <map>

#include "agent/protocol/metering.h"
#include "analysis/tables/run_rows.h"
#include "analysis/traces.h"

namespace labbench {
namespace {

using Style = Figure::Style;

void add_trace(Figure::Series& power, Figure::Series& heat, const SensorFacts& sensors,
               const Trace& trace) {
  const auto append = [](Figure::Series& series, const std::vector<Reading>& readings) {
    for (const Reading& reading : readings)
      series.points.push_back({.x = {static_cast<double>(reading.at_ns) / 1e9},
                               .y = {reading.value},
                               .follows_gap = &reading == readings.data()});
  };
  if (const Meter* meter = main_meter(sensors))
    append(power, power_readings(sensors, *meter, trace));
  std::map<std::int64_t, double> hottest;
  for (std::size_t channel = 0; channel < sensors.channels.size(); ++channel) {
    const SensorChannel& it = sensors.channels[channel];
    if (it.quantity != Quantity::celsius ||
        it.part != (sensors.on_gpu.value_or(false) ? Part::gpu : Part::cpu))
      continue;
    for (const Reading& reading : readings_of(sensors, channel, trace)) {
      double& most = hottest.try_emplace(reading.at_ns, reading.value).first->second;
      most = std::max(most, reading.value);
    }
  }
  for (const auto& [at_ns, celsius] : hottest)
    heat.points.push_back({{static_cast<double>(at_ns) / 1e9}, {celsius}});
}

}  // namespace

Figure trace_figure(std::span<const Entry> entries) {
  const std::vector<Entry> traced = entries_where(entries, [](const RunRecord& it) {
    return it.status == Status::ok && !it.origin && it.measurements.front().facts.value().sensors;
  });
  const Table table = metrics_table(traced, "Power and temperature over time");
  Figure figure{table.caption, {"time in its heat (s)"}, {"power (W)"}, {"temperature (°C)"}};
  const std::vector<std::string> names = varying_fields(table.rows);
  for (std::size_t at = 0; at < traced.size(); ++at) {
    const Measurement& measurement = traced[at].record->measurements.front();
    const Facts& facts = measurement.facts.value();
    const std::string title = title_of(table.rows[at].fields, names);
    Figure::Series power{title + (title.empty() ? "power" : ", power"), Style::trace};
    Figure::Series heat{
        title + (title.empty() ? "temperature" : ", temperature"), Style::trace, {}, true};
    const auto add = [&](const std::optional<Trace>& trace) {
      if (trace) add_trace(power, heat, *facts.sensors, *trace);
    };
    if (facts.sensors->idle) add(facts.sensors->idle->trace);
    for (const Stretch& stretch : facts.sustained.value_or(Sustained()).stretches)
      add(stretch.trace);
    for (const Round& round : measurement.rounds) {
      // Other runs work between a kernel's turns.
      if (round.invocation || !round.energy) add(round.trace);
      if (round.energy) add(round.energy->trace);
    }
    for (Figure::Series* series : {&power, &heat}) {
      for (Figure::Point& point : series->points) point.run = traced[at].record->spec.id;
      if (!series->points.empty()) figure.series.push_back(std::move(*series));
    }
  }
  return figure;
}

}  // namespace labbench
