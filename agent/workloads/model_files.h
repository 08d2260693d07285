#pragma once

#include <string>
#include <vector>

#include "agent/heat/bench.h"

namespace labbench::agent {

// A run's model on this device.
struct ModelFiles {
  // Throws an `unsupported` RunFailure if it is not there, or has changed during the campaign.
  ModelFiles(const RunSpec& spec, Bench& bench);

  std::string path;              // to open, with the rest beside it
  std::vector<std::string> all;  // with links resolved
  std::vector<DeviceFile> own;   // those that the run's id does not cover
  std::uint64_t bytes = 0;
};

}  // namespace labbench::agent
