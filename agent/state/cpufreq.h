#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agent/state/journal.h"

namespace labbench::agent {

struct ClockSetting {
  std::optional<std::string> governor;
  std::optional<std::int64_t> khz;
  std::vector<int> cpus;

  [[nodiscard]] bool is_empty() const { return !governor && !khz; }
  bool operator==(const ClockSetting&) const = default;
};

// Throws an `unsupported` RunFailure, unless the device offers the setting and lets it be changed.
void require_possible(const std::filesystem::path& root, const ClockSetting& setting);

// The governor and the clock of the CPUs, for all runs of a heat. They are put back with this
// object.
class Cpufreq {
 public:
  explicit Cpufreq(const JournalPlace& place) : place_(place) {}

  // In place of the last one. Throws a RunFailure if it did not take.
  void apply(const ClockSetting& setting);
  // The same, if something else has changed it since.
  void verify(const ClockSetting& setting) const;

 private:
  JournalPlace place_;
  ClockSetting applied_;
  std::optional<Journal> journal_;
};

}  // namespace labbench::agent
