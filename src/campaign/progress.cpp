#include "src/campaign/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "agent/protocol/descriptor.h"
#include "agent/protocol/units.h"
#include "analysis/formats/formats.h"
#include "analysis/tables/cells.h"
#include "src/monitor/board.h"
#include "src/system/say.h"

namespace labbench {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(Board* board) : board_(board), live_(is_terminal()) {}

void Progress::post() const {
  if (board_ == nullptr) return;
  Board::Heats heats{heats_, heats_done_, std::nullopt};
  if (began_) heats.seconds_left = heats_done_ == heats_ ? 0 : seconds_left();
  board_->post_heats(heats);
}

void Progress::expect_heat(const HeatEstimate& estimate) {
  const std::lock_guard lock(mutex_);
  ++heats_;
  expected_s_ += estimate.seconds;
  post();
}

void Progress::drop_heat(const HeatEstimate& estimate) {
  const std::lock_guard lock(mutex_);
  --heats_;
  expected_s_ -= estimate.seconds;
  post();
}

std::string Progress::Running::state() const {
  return counted(rounds, "round") +
         (precision && *precision < 10 ? fmt::format(", ±{:.1f}%", *precision * 100) : "");
}

// What the estimates say is left, corrected by how wrong they have been so far.
double Progress::seconds_left() const {
  constexpr double kPriorS = 3;
  double done_s = expected_done_s_;
  for (const Running& heat : running_) {
    done_s += heat.estimate.seconds * static_cast<double>(heat.rounds) /
              static_cast<double>(std::max(heat.estimate.rounds, heat.rounds + 1));
  }
  return std::max(
      1.0, (expected_s_ - done_s) * (seconds_since(began_.value()) + kPriorS) / (done_s + kPriorS));
}

void Progress::note(std::string_view line) {
  const std::lock_guard lock(mutex_);
  erase_live_line();
  say(line);
}

void Progress::tick() {
  if (!live_) return;
  const std::lock_guard lock(mutex_);
  if (running_.empty() || (line_shown_ && seconds_since(drawn_) < kTickS)) return;
  const Running& heat = running_.front();
  const std::string line = fmt::format(
      "[{}/{}] about {} left{}; {}; {}", heats_done_ + 1, heats_, duration_text(seconds_left()),
      running_.size() > 1 ? fmt::format(", {} heats running", running_.size()) : "", heat.state(),
      printable(heat.title));
  write_all(STDERR_FILENO, fmt::format("{}{:.{}}", kEraseLine, line, terminal_width() - 1));
  line_shown_ = true;
  drawn_ = Clock::now();
}

void Progress::erase_live_line() {
  if (std::exchange(line_shown_, false)) write_all(STDERR_FILENO, kEraseLine);
}

HeatProgress::HeatProgress(Progress& campaign, std::string title, const HeatEstimate& estimate)
    : campaign_(campaign) {
  const std::lock_guard lock(campaign_.mutex_);
  heat_ = campaign_.running_.insert(campaign_.running_.end(), {std::move(title), estimate});
  if (!campaign_.began_) campaign_.began_ = heat_->began;
}

HeatProgress::~HeatProgress() {
  const std::lock_guard lock(campaign_.mutex_);
  campaign_.running_.erase(heat_);
}

void HeatProgress::show_rounds(std::size_t rounds, std::optional<double> precision) {
  const std::lock_guard lock(campaign_.mutex_);
  heat_->rounds = rounds;
  heat_->precision = precision;
  campaign_.post();
}

void HeatProgress::finish() {
  const std::lock_guard lock(campaign_.mutex_);
  campaign_.expected_done_s_ += std::exchange(heat_->estimate, {}).seconds;
  const bool is_last = ++campaign_.heats_done_ == campaign_.heats_;
  campaign_.post();
  campaign_.erase_live_line();
  say(fmt::format(
      "[{}/{}] {}: {}, {}{}", campaign_.heats_done_, campaign_.heats_, heat_->title, heat_->state(),
      duration_text(seconds_since(heat_->began)),
      is_last ? "" : fmt::format("; about {} left", duration_text(campaign_.seconds_left()))));
}

}  // namespace labbench
