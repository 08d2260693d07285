#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/record.h"
#include "src/sweep/plan.h"

namespace labbench {

// A record's metric, and what it is called outside.
struct ResultFigure {
  std::string_view metric;
  std::string_view name;
  std::string_view help;
  double scale = 1;  // to base units
};

inline constexpr std::array<ResultFigure, 9> kResultFigures{{
    {"time_s", "time_seconds", "Time of one call"},
    {"time_lo_s", "time_low_seconds", "Lower end of the time's interval"},
    {"time_hi_s", "time_high_seconds", "Upper end of the time's interval"},
    {"gflops", "flops", "Floating-point operations a second", 1e9},
    {"roof_fraction", "roof_ratio", "Speed as a share of the roof"},
    {"prefill_tps", "prefill_tokens_per_second", "Speed of reading a prompt"},
    {"decode_tps", "decode_tokens_per_second", "Speed of generating"},
    {"energy_j", "energy_joules", "Energy of one call"},
    {"power_w", "power_watts", "Mean power"},
}};

// Where a campaign posts how it is going, for an onlooker. Any thread can use it.
//
// Posting allocates nothing and cannot fail. The board holds only numbers, and its lock is held
// only to change or copy them, so no reader can keep a lane waiting.
class Board {
 public:
  static constexpr std::size_t kMostResults = 500;

  enum class LinkEvent : std::uint8_t { opened, closed, lost, finished, given_up };

  struct Heats {
    std::size_t planned = 0;
    std::size_t done = 0;
    std::optional<double> seconds_left;
  };

  // The highest among the runs of one heat.
  struct Readings {
    std::optional<double> ended_unix_s;
    std::optional<double> cpu_celsius;
    std::optional<double> gpu_celsius;
    std::optional<double> watts;
  };

  struct DeviceRow {
    int connections = 0;
    int losses = 0;
    bool finished = true;
    bool given_up = false;
    int pending_runs = 0;
    std::array<int, names_of(Status{}).size()> runs{};  // by status
    Readings readings;
  };

  struct Result {
    std::size_t run = 0;
    std::array<std::optional<double>, kResultFigures.size()> figures;
  };

  struct State {
    Heats heats;
    std::vector<DeviceRow> devices;  // in the plan's order
    std::vector<Result> results;     // the latest, oldest first
  };

  explicit Board(const Plan& plan);

  void post_heats(const Heats& heats) noexcept;
  void post_link(std::size_t device, LinkEvent event) noexcept;
  // What is now stored for the run, if anything.
  void post_record(std::size_t run, const std::optional<RunRecord>& record) noexcept;
  // Those of `runs` whose records were begun by the heat that just ended.
  void post_readings(std::span<const std::size_t> runs,
                     std::span<const std::optional<RunRecord>> records) noexcept;

  [[nodiscard]] State read() const;

 private:
  struct RunRow {
    std::size_t device = 0;
    bool counted = false;
    std::optional<Status> status;
  };

  mutable std::mutex mutex_;
  std::vector<RunRow> runs_;
  State state_;
};

}  // namespace labbench
