#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/heat/bench.h"

namespace labbench::agent {

struct ModelFiles {
  std::string path;              // to open, with the rest beside it
  std::vector<std::string> all;  // with links resolved
  std::vector<DeviceFile> own;   // those that the run's id does not cover
  std::uint64_t bytes = 0;
};

// A run's model on this device.
class Model {
 public:
  Model(const RunSpec& spec, Bench& bench)
      : spec_(spec.model.value()), workload_(spec.workload), bench_(bench) {}

  // Throws an `unsupported` RunFailure if one is not there, or has changed during the campaign.
  // Only the first call reads them, as a read would undo `start: disk`.
  [[nodiscard]] ModelFiles files() const;

 private:
  [[nodiscard]] ModelFiles files_of_device() const;
  [[nodiscard]] ModelFiles files_of_host() const;

  ModelSpec spec_;
  std::string workload_;
  Bench& bench_;
  mutable std::optional<std::vector<std::string>> companions_;
};

}  // namespace labbench::agent
