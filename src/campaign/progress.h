#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "agent/protocol/byte_stream.h"
#include "src/campaign/estimate.h"

namespace labbench {

class Board;

// Tells how a campaign is going, on standard error: a line for each finished heat and, on a
// terminal, a live line below them. Any thread can use it.
class Progress {
 public:
  explicit Progress(Board* board = nullptr);
  ~Progress() { erase_live_line(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void expect_heat(const HeatEstimate& estimate);
  void drop_heat(const HeatEstimate& estimate);

  void note(std::string_view line);
  // Call it often.
  void tick();

 private:
  friend class HeatProgress;

  struct Running {
    std::string title;
    HeatEstimate estimate;
    Clock::time_point began = Clock::now();
    std::size_t rounds = 0;
    std::optional<double> precision;

    [[nodiscard]] std::string state() const;
  };

  [[nodiscard]] double seconds_left() const;
  void erase_live_line();
  void post() const;

  Board* board_;
  std::mutex mutex_;
  bool live_;
  bool line_shown_ = false;
  std::optional<Clock::time_point> began_;
  Clock::time_point drawn_;
  std::size_t heats_ = 0;
  std::size_t heats_done_ = 0;
  double expected_s_ = 0;
  double expected_done_s_ = 0;
  std::list<Running> running_;
};

// A heat while it is being measured. Unless it is finished, it is still to come.
class HeatProgress {
 public:
  HeatProgress(Progress& campaign, std::string title, const HeatEstimate& estimate);
  ~HeatProgress();
  HeatProgress(const HeatProgress&) = delete;
  HeatProgress& operator=(const HeatProgress&) = delete;

  void show_rounds(std::size_t rounds, std::optional<double> precision);
  void finish();
  void note(std::string_view line) { campaign_.note(line); }

 private:
  Progress& campaign_;
  std::list<Progress::Running>::iterator heat_;
};

}  // namespace labbench
