// Preloaded into labbench. At its FAULT_AT-th change to the disk, it is killed if FAULT is "kill";
// otherwise the disk is full from then on. A write that meets the fault is torn.

#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace {

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

bool is_due() {
  static int changes = 0;
  const char* at = std::getenv("FAULT_AT");
  return std::strcmp(program_invocation_short_name, "labbench") == 0 && at != nullptr &&
         ++changes >= std::atoi(at);
}

int strike() {
  constexpr int kKill = 9;
  const char* fault = std::getenv("FAULT");
  if (fault != nullptr && std::strcmp(fault, "kill") == 0) real<int(int)>("raise")(kKill);
  errno = ENOSPC;
  return -1;
}

}  // namespace

extern "C" {

ssize_t write(int fd, const void* data, size_t size) {
  auto* const next = real<ssize_t(int, const void*, size_t)>("write");
  struct stat file {};
  if (fd <= 2 || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || !is_due()) {
    return next(fd, data, size);
  }
  next(fd, data, size / 2);
  return strike();
}

int fsync(int fd) { return is_due() ? strike() : real<int(int)>("fsync")(fd); }

int rename(const char* from, const char* to) {
  return is_due() ? strike() : real<int(const char*, const char*)>("rename")(from, to);
}

int mkdir(const char* path, mode_t mode) noexcept {
  return is_due() ? strike() : real<int(const char*, mode_t)>("mkdir")(path, mode);
}

}  // extern "C"
