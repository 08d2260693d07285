#include "agent/system/page_cache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "agent/protocol/descriptor.h"
#include "agent/protocol/failure.h"
#include "agent/protocol/units.h"
#include "agent/system/files.h"
#include "agent/system/this_process.h"
#include "kernels/matrix/arithmetic.h"

namespace labbench::agent {
namespace {

struct Residence {
  std::uint64_t cached_bytes = 0;
  std::uint64_t all_bytes = 0;
};

Residence residence_of(int file, const std::string& path) {
  struct stat status {};
  fstat(file, &status);
  const auto bytes = static_cast<std::size_t>(status.st_size);
  std::vector<unsigned char> pages(
      kernels::ceil_div(bytes, static_cast<std::size_t>(page_bytes())));
  // Of a file that is not ours to write, the kernel says that every page is there.
  const bool may_look = status.st_uid == geteuid() || is_writable(path);
  void* mapping = may_look ? mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
  if (mapping != MAP_FAILED) {
    mincore(mapping, bytes, pages.data());
    munmap(mapping, bytes);
  }
  const auto cached =
      std::ranges::count_if(pages, [](unsigned char page) { return (page & 1) != 0; });
  return {static_cast<std::uint64_t>(cached) * page_bytes(), pages.size() * page_bytes()};
}

Residence evict(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct statfs system {};
  if (file.get() < 0 || fstatfs(file.get(), &system) != 0) throw_errno("cannot open " + path);
  if (system.f_type == TMPFS_MAGIC) {
    throw RunFailure(
        Reason::unsupported,
        path + " is on no disk; for `start: disk`, put it or the device's `workdir` on one");
  }
  fdatasync(file.get());  // a page that is still to be written stays
  Residence residence;
  // So does one that is still being read ahead.
  for (int tries = 0; tries == 0 || (residence.cached_bytes > 0 && tries < 4); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(tries * 5));
    posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
    residence = residence_of(file.get(), path);
  }
  return residence;
}

}  // namespace

std::uint64_t evict_from_page_cache(const std::vector<std::string>& files) {
  std::uint64_t held_bytes = 0;
  for (const std::string& path : files) {
    const auto [cached_bytes, all_bytes] = evict(path);
    const bool may_stay =
        &path == &files.front() && (files.size() > 1 || cached_bytes < all_bytes / 2);
    if (cached_bytes > 0 && !may_stay) {
      throw RunFailure(Reason::error, "`start: disk` did not take: " +
                                          bytes_text(static_cast<double>(cached_bytes)) + " of " +
                                          path + " stayed in memory; is another process using it?");
    }
    held_bytes += cached_bytes;
  }
  return held_bytes;
}

}  // namespace labbench::agent
