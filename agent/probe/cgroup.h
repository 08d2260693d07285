#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "agent/protocol/raw.h"

namespace labbench::agent {

// The control groups, v1 or v2, that this process is in. A limit can sit on any visible ancestor,
// and the tightest one applies.
class Cgroup {
 public:
  explicit Cgroup(const std::filesystem::path& root);

  struct Quota {
    double cores;
    double period_s;
    std::filesystem::path group;
    auto operator<=>(const Quota&) const = default;
  };

  [[nodiscard]] std::optional<int> version() const { return version_; }
  [[nodiscard]] const std::optional<Quota>& cpu_quota() const { return quota_; }
  // Sets the counters of the group that has the quota: its descendants' stay at zero.
  void read_throttling(Stalls& counters) const;
  [[nodiscard]] std::optional<std::uint64_t> memory_limit_bytes() const;
  // What can still be allocated now, counting file cache as free.
  [[nodiscard]] std::optional<std::uint64_t> memory_room_bytes() const;

 private:
  std::optional<int> version_;
  std::optional<Quota> quota_;
  std::vector<std::filesystem::path> memory_groups_;  // from the top down to this process's own
};

}  // namespace labbench::agent
