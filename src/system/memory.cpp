#include "src/system/memory.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>
#include <system_error>

#include "agent/protocol/units.h"

namespace labbench {
namespace {

std::uint64_t page_bytes() { return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }

std::uint64_t usable_bytes() {
  std::uint64_t least = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    least = std::min<std::uint64_t>(least, limit.rlim_cur);
  // Inside a container, these are its own.
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::uint64_t limit = 0; std::ifstream(file) >> limit) least = std::min(least, limit);
  }
  return least;
}

struct Held {
  std::uint64_t resident_bytes = 0;
  std::uint64_t data_bytes = 0;  // touched or not
};

Held held() {
  std::array<std::uint64_t, 6> pages{};
  std::ifstream file("/proc/self/statm");
  for (std::uint64_t& count : pages) file >> count;
  return {pages[1] * page_bytes(), pages[5] * page_bytes()};
}

}  // namespace

void require_room(std::uint64_t bytes, const std::string& what) {
  static const std::uint64_t kMostBytes = usable_bytes() / 2;
  // What may still be taken without another look, which costs as much as reading a record.
  static std::atomic<std::int64_t> allowance = 0;
  constexpr std::int64_t kAllowance = 16 << 20;
  if (bytes < kAllowance && (allowance -= static_cast<std::int64_t>(bytes)) > 0) return;
  if (bytes > kMostBytes || held().resident_bytes + bytes > kMostBytes) {
    throw std::system_error(
        std::make_error_code(std::errc::not_enough_memory),
        fmt::format("{}: that could take labbench past {}, which is half of this host's memory",
                    what, bytes_text(static_cast<double>(kMostBytes))));
  }
  allowance = kAllowance;
}

void cap_memory() {
  // Untouched memory, such as threads' stacks or a sanitizer's shadow, also counts for this limit.
  const Held now = held();
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur =
      std::min<rlim_t>(limit.rlim_cur, usable_bytes() / 2 + now.data_bytes -
                                           std::min(now.data_bytes, now.resident_bytes));
  setrlimit(RLIMIT_DATA, &limit);
}

}  // namespace labbench
