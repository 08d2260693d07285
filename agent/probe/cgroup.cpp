#include "agent/probe/cgroup.h"

#include <algorithm>
#include <string>

#include "agent/system/files.h"

namespace labbench::agent {
namespace {

namespace fs = std::filesystem;

bool lists(std::string_view comma_separated, std::string_view name) {
  return std::ranges::count(split(comma_separated, ','), name) > 0;
}

struct Membership {
  bool v1 = false;
  fs::path group;
};

// Lines read "ID:CONTROLLERS:PATH". A controller that no v1 line names belongs to v2's "0::PATH".
Membership membership(std::string_view lines, std::string_view controller) {
  Membership found;
  for (std::string_view line : split(lines, '\n')) {
    line.remove_prefix(line.find(':') + 1);
    const std::size_t colon = line.find(':');
    if (lists(line.substr(0, colon), controller)) return {true, line.substr(colon + 1)};
    if (colon == 0) found.group = line.substr(1);
  }
  return found;
}

std::vector<fs::path> groups_of(const fs::path& root, std::string_view controller) {
  const Membership member = membership(read_text(root / "proc/self/cgroup"), controller);
  const std::string mounts = read_text(root / "proc/self/mountinfo");
  for (const std::string_view line : split(mounts, '\n')) {
    // ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS
    const auto words = split(line, ' ');
    if (words.size() < 9) continue;
    const std::string_view type = words[words.size() - 3];
    if (member.v1 ? type != "cgroup" || !lists(words.back(), controller) : type != "cgroup2") {
      continue;
    }
    std::vector<fs::path> groups{root / fs::path(words[4]).relative_path()};
    for (const fs::path& step : member.group.lexically_relative(words[3])) {
      if (step == "." || step == "..") break;
      groups.push_back(groups.back() / step);
    }
    return groups;
  }
  return {};
}

std::optional<std::uint64_t> read_either(const fs::path& group, const char* v2, const char* v1) {
  const auto number = leading_number(read_text(group / v2));
  return number ? number : leading_number(read_text(group / v1));
}

std::optional<std::uint64_t> memory_limit(const fs::path& group) {
  constexpr std::uint64_t kUnlimitedInV1 = std::uint64_t{1} << 62;
  auto limit = read_either(group, "memory.max", "memory.limit_in_bytes");
  // v1 also tells of ancestors that cannot be seen.
  const std::string stat = read_text(group / "memory.stat");
  if (const auto inherited = leading_number(value_of(stat, "hierarchical_memory_limit"))) {
    limit = std::min(limit.value_or(*inherited), *inherited);
  }
  if (limit >= kUnlimitedInV1) return {};
  return limit;
}

std::optional<std::uint64_t> memory_room(const fs::path& group) {
  const auto limit = memory_limit(group);
  if (!limit) return {};
  const std::string stat = read_text(group / "memory.stat");
  const bool v1 = !value_of(stat, "total_cache").empty();
  std::uint64_t room = *limit;
  for (const std::string key : {"active_file", "inactive_file"}) {
    room += leading_number(value_of(stat, v1 ? "total_" + key : key)).value_or(0);
  }
  const auto used = read_either(group, "memory.current", "memory.usage_in_bytes").value_or(0);
  return std::min(*limit, room - std::min(room, used));
}

std::optional<Cgroup::Quota> quota_of(const fs::path& group) {
  std::string both = read_text(group / "cpu.max");
  if (both.empty()) {
    both = read_text(group / "cpu.cfs_quota_us") + " " + read_text(group / "cpu.cfs_period_us");
  }
  const auto quota = leading_number(both);  // neither "max" nor "-1" is one
  const auto period = leading_number(std::string_view(both).substr(both.find(' ') + 1));
  if (!quota || !period || *period == 0) return {};
  const auto period_us = static_cast<double>(*period);
  return Cgroup::Quota{static_cast<double>(*quota) / period_us, period_us / 1e6, group};
}

template <class T>
std::optional<T> tightest(const std::vector<fs::path>& groups,
                          std::optional<T> (*limit_of)(const fs::path&)) {
  std::vector<T> limits;
  for (const fs::path& group : groups) {
    if (const auto limit = limit_of(group)) limits.push_back(*limit);
  }
  if (limits.empty()) return {};
  return std::ranges::min(limits);
}

}  // namespace

Cgroup::Cgroup(const fs::path& root) : memory_groups_(groups_of(root, "memory")) {
  const std::vector<fs::path> cpu_groups = groups_of(root, "cpu");
  quota_ = tightest(cpu_groups, quota_of);
  if (!cpu_groups.empty())
    version_ = membership(read_text(root / "proc/self/cgroup"), "cpu").v1 ? 1 : 2;
}

void Cgroup::read_throttling(Stalls& counters) const {
  if (!quota_) return;
  const std::string stat = read_text(quota_->group / "cpu.stat");
  counters.periods = leading_number(value_of(stat, "nr_periods"));
  counters.throttled_periods = leading_number(value_of(stat, "nr_throttled"));
  counters.throttled_ns = leading_number(value_of(stat, "throttled_time"));
  if (const auto us = leading_number(value_of(stat, "throttled_usec")))
    counters.throttled_ns = *us * 1000;
}

std::optional<std::uint64_t> Cgroup::memory_limit_bytes() const {
  return tightest(memory_groups_, memory_limit);
}

std::optional<std::uint64_t> Cgroup::memory_room_bytes() const {
  return tightest(memory_groups_, memory_room);
}

}  // namespace labbench::agent
