#include "analysis/sample_check.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <variant>
#include <vector>

#include "agent/protocol/model_spec.h"

namespace labbench {
namespace {

// Of nanoseconds, nine years. It leaves room to multiply a sum by 20.
constexpr double kMostTotal = 0x1p58;

// Follows all the integers that the analysis adds up or subtracts.
class Tally {
 public:
  explicit Tally(const Measurement& measurement) {
    const Facts& facts = measurement.facts.value();
    std::visit([this](const auto& workload) { add(workload); }, facts.workload);
    add_all(facts.sensors, facts.sustained, measurement.rounds);
  }

  [[nodiscard]] bool has_negative() const { return has_negative_; }
  [[nodiscard]] bool is_too_large() const { return !(total_ + farthest_ns_ < kMostTotal); }

 private:
  void add_all(const auto&... parts) { (add(parts), ...); }

  template <class Part>
  void add(const std::optional<Part>& part) {
    if (part) add(*part);
  }
  template <class Part>
  void add(const std::vector<Part>& parts) {
    for (const Part& part : parts) add(part);
  }
  void add(std::integral auto amount) {
    has_negative_ = has_negative_ || static_cast<double>(amount) < 0;
    total_ += static_cast<double>(amount);
  }
  // The system's counters can step back.
  void add_gain(std::optional<std::int64_t> gain) {
    total_ += std::abs(static_cast<double>(gain.value_or(0)));
  }
  void add_instant(std::int64_t at_ns) {
    farthest_ns_ = std::max(farthest_ns_, std::abs(static_cast<double>(at_ns)));
  }

  void add(const Turn& it) {
    add_instant(it.start_ns);
    add_all(it.calls, it.timed_ns);
  }
  void add(const Trace& it) {
    for (const Sample& sample : it.samples) add_instant(sample.at_ns);
    add_gain(it.sampling_ns);
  }
  void add(const Stalls& it) {
    add_gain(it.turns_ns);
    for (const auto gain : {it.steal_ns, it.periods, it.throttled_periods, it.throttled_ns})
      add_gain(gain);
  }
  void add(const CpuLoad& it) {
    for (const std::int64_t gain : {it.wall_ns, it.busy_ns, it.own_ns}) add_gain(gain);
  }
  void add(const Stretch& it) { add_all(it.turn, it.trace); }
  void add(const Sustained& it) { add(it.stretches); }
  void add(const Meter& it) { total_ += std::abs(it.lag_s) * 1e9; }
  void add(const SensorFacts& it) { add_all(it.meters, it.idle); }
  void add(const GpuCalls& it) { add_all(it.calls, it.upload_ns, it.download_ns, it.exposed); }
  void add(const Invocation& it) { add_all(it.peak_memory_bytes, it.cpu_ns); }
  void add(const Inferences& it) { add_all(it.peak_memory_bytes, it.call_ns); }
  void add(const Generation& it) {
    add_all(it.prompt_ns, it.decode_ns, it.decoded_tokens, it.between_tokens_ns, it.decoding);
  }
  void add(const Round& it) {
    add_all(it.prepare_ns, it.load_ns, it.first_call_ns, it.stalls, it.invocation, it.turns,
            it.gpu_calls, it.generation, it.inferences, it.cpu_load, it.trace, it.energy);
  }
  void add(const GemmFacts& it) { add_all(it.nonzeros, it.stored_weights, it.weight_bytes); }
  void add(const ModelFacts& it) { add_all(it.file_bytes, it.tensor_bytes); }
  void add(const RoofFacts& /*unused*/) {}
  void add(const CommandFacts& /*unused*/) {}

  double total_ = 0;
  double farthest_ns_ = 0;
  bool has_negative_ = false;
};

bool has_calls(const Round& round) {
  return !round.turns.empty() &&
         std::ranges::all_of(round.turns, [](const Turn& turn) { return turn.calls > 0; });
}

bool names_its_probes(const Round& round, const RoofFacts& facts) {
  return std::ranges::all_of(round.turns, [&](const Turn& turn) {
    return turn.probe >= 0 && turn.probe < std::ssize(facts.probes);
  });
}

}  // namespace

std::optional<std::string> fault_in(const Measurement& measurement) {
  if (measurement.failure) return std::nullopt;
  if (!measurement.facts || measurement.rounds.empty() ||
      !std::ranges::all_of(measurement.rounds, has_calls)) {
    return "a measurement lacks its samples";
  }
  const auto& workload = measurement.facts->workload;
  for (const Round& round : measurement.rounds) {
    if (holds_alternative<CommandFacts>(workload) && !round.invocation)
      return "a round lacks its program's output";
    if (const auto* roof = std::get_if<RoofFacts>(&workload);
        roof != nullptr && !names_its_probes(round, *roof)) {
      return "a turn is of none of the roof's probes";
    }
  }
  const Tally tally(measurement);
  if (tally.has_negative()) return "a measurement has a negative time or count";
  if (tally.is_too_large()) return "a measurement has a time or count too large to be real";
  return std::nullopt;
}

void check_samples(const RunRecord& record) {
  const bool has_source = record.measurements.empty() ? record.origin && is_of_model(record.spec)
                                                      : !record.measurements.front().failure;
  if (record.status == Status::ok && (!has_source || !record.environment))
    throw std::runtime_error("it says ok and holds no measurement");
  for (const Measurement& measurement : record.measurements) {
    if (const auto fault = fault_in(measurement)) throw std::runtime_error(*fault);
  }
}

}  // namespace labbench
