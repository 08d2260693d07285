#include "src/campaign/interrupt.h"

#include <atomic>
#include <csignal>

namespace labbench {
namespace {

std::atomic<bool> interrupted = false;

void note_interrupt(int /*signal*/) { interrupted = true; }

}  // namespace

void catch_signals() {
  std::signal(SIGINT, note_interrupt);
  std::signal(SIGTERM, note_interrupt);
  // Under nohup it stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) std::signal(SIGHUP, note_interrupt);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void throw_if_interrupted() {
  if (interrupted) throw Interrupted();
}

}  // namespace labbench
