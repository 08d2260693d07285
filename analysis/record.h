#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/environment.h"
#include "agent/protocol/failure.h"
#include "agent/protocol/raw.h"
#include "agent/protocol/run_spec.h"

namespace labbench {

// Released versions must stay readable for ever. A new member must be optional; any other change
// needs a new version and a migration in parse_record.
inline constexpr int kRecordVersion = 1;
inline constexpr std::string_view kRecordSchema = "labbench.run";

enum class Status : std::uint8_t { ok, failed, unsupported };
constexpr std::array<std::string_view, 3> names_of(Status /*unused*/) {
  return {"ok", "failed", "unsupported"};
}

enum class StopCause : std::uint8_t { precision, max_time, round_limit, rounds, failure };
constexpr std::array<std::string_view, 5> names_of(StopCause /*unused*/) {
  return {"precision", "max_time", "round-limit", "rounds", "failure"};
}

struct MemoryRoof {
  std::string level;
  double gbps = 0;
  std::optional<std::uint64_t> capacity_bytes;  // DRAM has none

  void members(auto&& visit) {
    visit("level", level);
    visit("gbps", gbps);
    visit("capacity_bytes", capacity_bytes);
  }
};

// What a device can do at one thread count, and the run and heat that found it.
struct Roof {
  std::string run_id;
  std::string heat;
  double peak_gflops = 0;
  std::vector<MemoryRoof> memory;       // from the nearest cache out to DRAM
  std::optional<Fields> tensor_gflops;  // of a GPU, by number format

  void members(auto&& visit) {
    visit("run_id", run_id);
    visit("heat", heat);
    visit("peak_gflops", peak_gflops);
    visit("memory", memory);
    visit("tensor_gflops", tensor_gflops);
  }
};

// A run's part in one heat. Round i of each measurement with this heat's id happened together.
struct Measurement {
  std::string heat;
  std::string started_utc;
  StopCause stopped_by = StopCause::failure;
  std::optional<double> precision_reached;  // of the interval that the stopping rule watched
  std::optional<Failure> failure;
  std::optional<Environment> environment;  // only where it is not the record's
  std::optional<Roof> roof;
  std::optional<Facts> facts;
  std::vector<Round> rounds;

  void members(auto&& visit) {
    visit("heat", heat);
    visit("started_utc", started_utc);
    visit("stopped_by", stopped_by);
    visit("precision_reached", precision_reached);
    visit("failure", failure);
    visit("environment", environment);
    visit("roof", roof);
    visit("facts", facts);
    visit("rounds", rounds);
  }
};

// Where an imported record came from. Its metrics are derived from `text`.
struct Origin {
  std::string format;  // "llama-bench" or "ml-systems-lab"
  std::string file;
  std::string sha256;  // of that
  std::string text;    // the part of it that is this run
  std::optional<std::string>
      setup;  // a hash of the build, model and settings that no parameter shows

  void members(auto&& visit) {
    visit("format", format);
    visit("file", file);
    visit("sha256", sha256);
    visit("text", text);
    visit("setup", setup);
  }
};

// All that is known of one run, needing no other file.
//
// The metrics come from the first measurement alone, so a figure does not move when its campaign
// grows. Later measurements exist to pair the run with others. Only an `ok` record has metrics.
struct RunRecord {
  RunSpec spec;
  std::vector<std::string> baselines;  // run ids
  Status status = Status::ok;
  std::optional<Reason> reason;
  std::optional<std::string> detail;
  std::optional<Environment> environment;
  std::vector<DeviceFile> files;
  std::vector<Measurement> measurements;
  std::optional<Origin> origin;  // then there are no measurements

  // Derived from the above by derive_metrics.
  std::string check;
  Fields metrics;
  Fields absent;  // a metric's name, and why it has no value
  std::vector<std::string> warnings;

  void fail(const Failure& failure) {
    status = failure.reason == Reason::unsupported ? Status::unsupported : Status::failed;
    reason = status == Status::failed ? std::optional(failure.reason) : std::nullopt;
    detail = failure.detail;
  }

  // Of a record that is not `ok`.
  [[nodiscard]] Failure failure() const {
    return {reason.value_or(Reason::unsupported), detail.value_or("")};
  }

  // In the order of the file, with the bulky part last.
  void members(auto&& visit) {
    visit("status", status);
    visit("reason", reason);
    visit("detail", detail);
    visit("spec", spec);
    visit("baselines", baselines);
    visit("check", check);
    visit("metrics", metrics);
    visit("absent", absent);
    visit("warnings", warnings);
    visit("environment", environment);
    visit("files", files);
    visit("origin", origin);
    visit("measurements", measurements);
  }
};

inline const Environment& environment_of(const RunRecord& record, const Measurement& measurement) {
  return measurement.environment ? *measurement.environment : record.environment.value();
}

// It was written by a later labbench: it is not damaged, and must not be replaced.
struct RecordTooNew : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string print_record(const RunRecord& record);
// Throws an exception that says what is wrong.
RunRecord parse_record(std::string_view text);

}  // namespace labbench
