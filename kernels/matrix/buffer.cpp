#include "kernels/matrix/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "kernels/matrix/arithmetic.h"

namespace labbench::kernels {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
// From here up, where small pages happen to lie decides how much of a buffer fits in L2.
constexpr std::size_t kWorthHugePages = std::size_t{128} << 10;

char* map_or_throw(std::size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(address);
}

}  // namespace

void Unmap::operator()(void* address) const { munmap(address, bytes); }

std::unique_ptr<void, Unmap> map_pages(std::size_t bytes) {
  if (bytes < kWorthHugePages) {
    bytes = std::max<std::size_t>(bytes, 1);
    return {map_or_throw(bytes), Unmap{bytes}};
  }
  bytes = round_up(bytes, kHugePage);
  char* start = map_or_throw(bytes + kHugePage);
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % kHugePage;
  if (lead > 0) munmap(start, lead);
  munmap(start + lead + bytes, kHugePage - lead);
  madvise(start + lead, bytes, MADV_HUGEPAGE);
  return {start + lead, Unmap{bytes}};
}

}  // namespace labbench::kernels
