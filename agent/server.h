#pragma once

#include "agent/heat/runner.h"
#include "agent/protocol/byte_stream.h"

namespace labbench::agent {

// Answers the requests of messages.h, and ends the process when the host has gone or after a fault
// of its own, which it tells the host.
[[noreturn]] void serve_host(ByteStream& stream, Bench& bench);

}  // namespace labbench::agent
