#include "agent/system/shared_memory.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <new>
#include <utility>

namespace labbench::agent {

SharedFloats::SharedFloats(Descriptor file, bool writable) : file_(std::move(file)) {
  const auto bytes = static_cast<std::size_t>(lseek(file_.get(), 0, SEEK_END));
  // Populated, so that page faults fall neither in a timed preparation nor between calls.
  void* address = mmap(nullptr, bytes, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                       MAP_SHARED | MAP_POPULATE, file_.get(), 0);
  if (address == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {address, kernels::Unmap{bytes}};
}

Descriptor SharedFloats::empty_file() {
  // glibc before 2.27 has neither the function nor its flags.
  constexpr unsigned kCloseOnExec = 1;
  Descriptor file(static_cast<int>(syscall(__NR_memfd_create, "labbench", kCloseOnExec)));
  if (file.get() < 0) throw_errno("cannot make shared memory");
  return file;
}

SharedFloats SharedFloats::create_in(Descriptor file, std::size_t count) {
  if (ftruncate(file.get(), static_cast<off_t>(count * sizeof(float))) != 0) {
    throw_errno("cannot make shared memory");
  }
  return {std::move(file), true};
}

}  // namespace labbench::agent
