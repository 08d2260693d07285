#include "src/campaign/interrupt.h"

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>
#include <vector>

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

void run_together(std::size_t count, const std::function<void(std::size_t)>& job) {
  std::exception_ptr first;
  std::once_flag once;
  const auto guarded = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      std::call_once(once, [&] { first = std::current_exception(); });
      interrupted = true;
    }
  };
  std::vector<std::jthread> threads;
  guarded([&] {
    for (std::size_t at = 0; at < count; ++at)
      threads.emplace_back([&, at] { guarded([&] { job(at); }); });
  });
  threads.clear();
  if (first) std::rethrow_exception(first);
}

}  // namespace labbench
