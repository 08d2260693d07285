#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "agent/protocol/byte_stream.h"
#include "src/campaign/estimate.h"

namespace labbench {

// A line on standard error.
void say(std::string_view line);

// Tells how a campaign is going, on standard error: a line for each finished heat and, on a
// terminal, a live line below them.
class Progress {
 public:
  Progress();
  ~Progress() { erase_live_line(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void expect_heat(const HeatEstimate& estimate);

  void begin_heat(std::string title, const HeatEstimate& estimate);
  void finish_round(std::optional<double> precision);
  void finish_heat();

  void note(std::string_view line);
  // Call it often.
  void tick();

 private:
  [[nodiscard]] std::string state() const;
  [[nodiscard]] double seconds_left() const;
  void erase_live_line();

  bool live_;
  bool line_shown_ = false;
  Clock::time_point began_;
  Clock::time_point heat_began_;
  Clock::time_point drawn_;
  std::size_t heats_ = 0;
  std::size_t heats_done_ = 0;
  double expected_s_ = 0;
  double expected_done_s_ = 0;
  std::string title_;  // empty between heats
  HeatEstimate estimate_;
  std::size_t rounds_ = 0;
  std::optional<double> precision_;
};

}  // namespace labbench
