#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace labbench {

// Calls job(0) to job(count - 1), on all cores if there are many. It rethrows a job's exception.
void for_each_in_parallel(std::size_t count, const auto& job) {
  constexpr std::size_t kLeastShare = 100;
  const std::size_t share =
      std::max(count / std::max(std::thread::hardware_concurrency(), 1U) + 1, kLeastShare);
  const auto do_share = [&](std::size_t first) {
    for (std::size_t at = first; at < std::min(first + share, count); ++at) job(at);
  };
  std::vector<std::future<void>> others;
  for (std::size_t first = share; first < count; first += share)
    others.push_back(std::async(std::launch::async, do_share, first));
  do_share(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace labbench
