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

namespace labbench {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

// A log that cannot be written is no reason to stop measuring.
void say(std::string_view line) { write_all(STDERR_FILENO, printable(std::string(line)) + "\n"); }

Progress::Progress() : live_(is_terminal()) {}

void Progress::expect_heat(const HeatEstimate& estimate) {
  ++heats_;
  expected_s_ += estimate.seconds;
}

void Progress::begin_heat(std::string title, const HeatEstimate& estimate) {
  heat_began_ = Clock::now();
  if (heats_done_ == 0) began_ = heat_began_;
  title_ = std::move(title);
  estimate_ = estimate;
  rounds_ = 0;
  precision_.reset();
}

void Progress::finish_round(std::optional<double> precision) {
  ++rounds_;
  precision_ = precision;
}

void Progress::finish_heat() {
  ++heats_done_;
  expected_done_s_ += std::exchange(estimate_, {}).seconds;
  const std::string left =
      heats_done_ < heats_ ? fmt::format("; about {} left", duration_text(seconds_left())) : "";
  note(fmt::format("[{}/{}] {}: {}, {}{}", heats_done_, heats_, std::exchange(title_, ""), state(),
                   duration_text(seconds_since(heat_began_)), left));
}

std::string Progress::state() const {
  return fmt::format("{} round{}{}", rounds_, rounds_ == 1 ? "" : "s",
                     precision_ ? fmt::format(", ±{:.1f}%", *precision_ * 100) : "");
}

// What the estimates say is left, corrected by how wrong they have been so far.
double Progress::seconds_left() const {
  constexpr double kPriorS = 3;
  const double share =
      static_cast<double>(rounds_) / static_cast<double>(std::max(estimate_.rounds, rounds_ + 1));
  const double done_s = expected_done_s_ + estimate_.seconds * share;
  return std::max(1.0,
                  (expected_s_ - done_s) * (seconds_since(began_) + kPriorS) / (done_s + kPriorS));
}

void Progress::note(std::string_view line) {
  erase_live_line();
  say(line);
}

void Progress::tick() {
  if (!live_ || title_.empty() || (line_shown_ && seconds_since(drawn_) < 0.1)) return;
  const std::string line = fmt::format("[{}/{}] about {} left; {}; {}", heats_done_ + 1, heats_,
                                       duration_text(seconds_left()), state(), printable(title_));
  write_all(STDERR_FILENO, fmt::format("{}{:.{}}", kEraseLine, line, terminal_width() - 1));
  line_shown_ = true;
  drawn_ = Clock::now();
}

void Progress::erase_live_line() {
  if (std::exchange(line_shown_, false)) write_all(STDERR_FILENO, kEraseLine);
}

}  // namespace labbench
