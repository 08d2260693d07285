#pragma once

#include <exception>

namespace labbench {

struct Interrupted : std::exception {};

// From now on SIGINT, SIGTERM and SIGHUP only ask to stop, so that a heat which is being stored
// is stored. Broken pipes and file size limits become errors of the write.
void catch_signals();

void throw_if_interrupted();

}  // namespace labbench
