#pragma once

#include "agent/heat/runner.h"
#include "agent/protocol/channel.h"

namespace labbench::agent {

// Answers the requests of messages.h until the host has gone, or until a fault of its own, which
// it tells the host. Either way it ends by throwing LinkLost.
void serve_host(Channel& channel, Bench& bench);

}  // namespace labbench::agent
