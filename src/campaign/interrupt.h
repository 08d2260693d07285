#pragma once

#include <cstddef>
#include <exception>
#include <functional>

namespace labbench {

struct Interrupted : std::exception {};

// From now on SIGINT, SIGTERM and SIGHUP only ask to stop, so that a heat which is being stored
// is stored. Broken pipes and file size limits become errors of the write.
void catch_signals();

void throw_if_interrupted();

// Runs job(0) to job(count - 1) on a thread each. The first to throw interrupts the others, and its
// exception is thrown once all have ended.
void run_together(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace labbench
