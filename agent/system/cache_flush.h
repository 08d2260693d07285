#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>

namespace labbench::agent {

// Removes the bytes from every cache of every core.
void flush_from_caches(std::span<const std::byte> bytes);

// Does that for all memory that this process has allocated, except for `spared` (whole pages).
// No kernel has to say where it keeps its weights, and none can keep a warm copy.
void flush_process_from_caches(std::initializer_list<std::span<const std::byte>> spared);

}  // namespace labbench::agent
