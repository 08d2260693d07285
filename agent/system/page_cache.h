#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace labbench::agent {

// Drops the files from the page cache. The first is a program or library, of which other processes
// may hold some in memory: it returns how much. If there is no cold start to be had, it throws a
// RunFailure.
std::uint64_t evict_from_page_cache(const std::vector<std::string>& files);

}  // namespace labbench::agent
