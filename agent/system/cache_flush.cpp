#include "agent/system/cache_flush.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "agent/system/files.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace labbench::agent {
namespace {

#if defined(__x86_64__)

void flush_lines(const std::byte* line, const std::byte* end) {
  // clflush waits for each line, which makes it many times slower.
  static const bool has_clflushopt = [] {
    unsigned unused = 0;
    unsigned features = 0;
    return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 &&
           (features & bit_CLFLUSHOPT) != 0;
  }();
  if (has_clflushopt) {
    for (; line < end; line += 64) asm volatile("clflushopt (%0)" : : "r"(line));
  } else {
    for (; line < end; line += 64) asm volatile("clflush (%0)" : : "r"(line));
  }
}

void await_flushes() { asm volatile("mfence" ::: "memory"); }

#elif defined(__aarch64__)

void flush_lines(const std::byte* line, const std::byte* end) {
  for (; line < end; line += 64) asm volatile("dc civac, %0" : : "r"(line));
}

void await_flushes() { asm volatile("dsb sy" ::: "memory"); }

#else

// 32-bit Arm lets no program flush a line. Reading four times a Raspberry Pi's largest cache
// displaces all but what the other cores hold in their L1.
void flush_lines(const std::byte* /*line*/, const std::byte* /*end*/) {}

void await_flushes() {
  static const std::vector<char> filler(std::size_t{8} << 20, 1);
  const volatile char* const bytes = filler.data();
  for (std::size_t at = 0; at < filler.size(); at += 32) static_cast<void>(bytes[at]);
}

#endif

// Private, writable and backed by no file. The main stack is left warm, as it is in any program.
std::vector<std::span<std::byte>> allocated_regions() {
  std::vector<std::span<std::byte>> regions;
  const std::string maps = read_text("/proc/self/maps");
  for (const std::string_view line : split(maps, '\n')) {
    const auto words = split(line, ' ');
    void* begin = nullptr;
    void* end = nullptr;
    if (words.size() >= 5 && words[1] == "rw-p" && words[4] == "0" && words.back() != "[stack]" &&
        std::sscanf(std::string(words[0]).c_str(), "%p-%p", &begin, &end) == 2) {
      regions.emplace_back(static_cast<std::byte*>(begin), static_cast<std::byte*>(end));
    }
  }
  return regions;
}

}  // namespace

void flush_from_caches(std::span<const std::byte> bytes) {
  flush_lines(bytes.data(), bytes.data() + bytes.size());
  await_flushes();
}

void flush_process_from_caches(std::initializer_list<std::span<const std::byte>> spared) {
  static const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  static const auto machine_pages = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES));
  // Kept between calls: freeing it could unmap a page that is about to be flushed.
  static std::vector<unsigned char> resident(std::size_t{1} << 14);
  for (const std::span<std::byte> region : allocated_regions()) {
    const std::size_t pages = region.size() / page_bytes;
    if (pages > machine_pages) continue;  // a reservation, such as a sanitizer's shadow
    for (std::size_t first = 0; first < pages; first += resident.size()) {
      const std::size_t count = std::min(resident.size(), pages - first);
      std::byte* page = region.data() + first * page_bytes;
      if (mincore(page, count * page_bytes, resident.data()) != 0) break;  // it was just freed
      for (std::size_t at = 0; at < count; ++at, page += page_bytes) {
        const auto holds_page = [&](std::span<const std::byte> range) {
          return page >= range.data() && page < range.data() + range.size();
        };
        if ((resident[at] & 1) != 0 && std::ranges::none_of(spared, holds_page)) {
          flush_lines(page, page + page_bytes);
        }
      }
    }
  }
  await_flushes();
}

}  // namespace labbench::agent
