#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the agent saw of the machine while it measured. Times count from the start of the heat.
namespace labbench {

// Calls that one worker made while all the others were stopped.
struct Turn {
  std::int64_t start_ns = 0;
  std::int64_t calls = 0;
  std::int64_t timed_ns = 0;
  std::optional<int> probe;  // which of RoofFacts::probes

  void members(auto&& visit) {
    visit("start_ns", start_ns);
    visit("calls", calls);
    visit("timed_ns", timed_ns);
    visit("probe", probe);
  }
};

// The unit is that of a reading times its channel's scale.
enum class Quantity : std::uint8_t {
  joules,  // a counter
  watts,
  celsius,
  hertz,
  throttle_events,  // a counter
  pi_throttle_bits,
  nvml_reasons,
};
constexpr std::array<std::string_view, 7> names_of(Quantity /*unused*/) {
  return {"joules",           "watts",       "celsius", "hertz", "throttle-events",
          "pi-throttle-bits", "nvml-reasons"};
}

// Only a meter can be `machine`, which covers the CPU and any GPU.
enum class Part : std::uint8_t { cpu, gpu, other, machine };
constexpr std::array<std::string_view, 4> names_of(Part /*unused*/) {
  return {"cpu", "gpu", "other", "machine"};
}

struct SensorChannel {
  std::string name;
  Quantity quantity = Quantity::watts;
  Part part = Part::other;
  double scale = 1;
  std::optional<std::string> meter;  // the total that it is a term of
  std::optional<double> wraps_at;    // unscaled

  void members(auto&& visit) {
    visit("name", name);
    visit("quantity", quantity);
    visit("part", part);
    visit("scale", scale);
    visit("meter", meter);
    visit("wraps_at", wraps_at);
  }
};

// A sum of channels that do not overlap. Two meters may, and are never added.
struct Meter {
  std::string name;
  std::string covers;
  Part part = Part::other;
  double lag_s = 0;  // its averaging window, or the time between a counter's steps

  void members(auto&& visit) {
    visit("name", name);
    visit("covers", covers);
    visit("part", part);
    visit("lag_s", lag_s);
  }
};

struct Sample {
  std::int64_t at_ns = 0;
  std::vector<double> values;  // by channel; NaN, stored as null, where there was no reading

  void members(auto&& visit) {
    visit("at_ns", at_ns);
    visit("values", values);
  }
};

struct Trace {
  std::vector<Sample> samples;
  std::int64_t sampling_ns = 0;  // the CPU time of those that were taken while the run worked

  void members(auto&& visit) {
    visit("samples", samples);
    visit("sampling_ns", sampling_ns);
  }
};

// Calls back to back, with nothing between them that a sensor would have to leave out.
struct Stretch {
  Turn turn;
  std::optional<Trace> trace;

  void members(auto&& visit) {
    visit("turn", turn);
    visit("trace", trace);
  }
};

struct SensorFacts {
  std::vector<SensorChannel> channels;
  std::vector<Meter> meters;                   // the best first
  std::vector<std::string> gaps;               // why a sensor that is there gives nothing
  std::optional<bool> on_gpu;                  // the work is known to be there
  std::optional<std::string> root;             // if the files were not read below /
  std::optional<Stretch> idle;                 // of no calls
  std::optional<std::string> no_energy_turns;  // why, although there is a meter

  void members(auto&& visit) {
    visit("channels", channels);
    visit("meters", meters);
    visit("gaps", gaps);
    visit("on_gpu", on_gpu);
    visit("root", root);
    visit("idle", idle);
    visit("no_energy_turns", no_energy_turns);
  }
};

// The work that came before the first round's turns, under `sustain`.
struct Sustained {
  std::vector<Stretch> stretches;
  std::optional<double> steady_celsius;  // if the temperature stopped rising

  void members(auto&& visit) {
    visit("stretches", stretches);
    visit("steady_celsius", steady_celsius);
  }
};

// CPU time, over the life of a round's workers.
struct CpuLoad {
  std::int64_t wall_ns = 0;
  std::int64_t busy_ns = 0;  // of all processes of the machine
  std::int64_t own_ns = 0;   // of the agent and its workers

  void members(auto&& visit) {
    visit("wall_ns", wall_ns);
    visit("busy_ns", busy_ns);
    visit("own_ns", own_ns);
  }
};

}  // namespace labbench
