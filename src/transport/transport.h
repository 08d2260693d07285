#pragma once

#include <memory>

#include "agent/protocol/byte_stream.h"
#include "src/sweep/device.h"

namespace labbench {

// Starts an agent on the device. The agent ends when the stream is destroyed. Throws LinkLost.
std::unique_ptr<ByteStream> connect_to(const Device& device);

}  // namespace labbench
