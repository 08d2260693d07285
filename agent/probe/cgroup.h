#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace labbench::agent {

// The control groups, v1 or v2, that this process is in. A limit can sit on any visible ancestor,
// and the tightest one applies.
class Cgroup {
 public:
  explicit Cgroup(const std::filesystem::path& root);

  [[nodiscard]] std::optional<double> cpu_quota_cores() const;
  [[nodiscard]] std::optional<std::uint64_t> memory_limit_bytes() const;
  // What can still be allocated now, counting file cache as free.
  [[nodiscard]] std::optional<std::uint64_t> memory_room_bytes() const;

 private:
  // From the top down to this process's own group.
  std::vector<std::filesystem::path> cpu_groups_;
  std::vector<std::filesystem::path> memory_groups_;
};

}  // namespace labbench::agent
