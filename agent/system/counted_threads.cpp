// Takes the place of the C library's pthread_create, for loaded libraries too. Threads that start
// and end within one call of a kernel can be counted in no other way.

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>
#include <memory>
#include <new>

#include "agent/system/thread_census.h"

namespace {

// It counts from before its thread exists until that thread's routine has ended.
class Counted {
 public:
  Counted(void* (*routine)(void*), void* argument) : routine_(routine), argument_(argument) {
    auto& counters = labbench::agent::thread_counters();
    const int alive = ++counters.alive;
    if (alive > counters.most_alive) counters.most_alive = alive;
  }
  ~Counted() { --labbench::agent::thread_counters().alive; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;

  static void* run(void* erased) {
    const std::unique_ptr<Counted> self(static_cast<Counted*>(erased));
    return self->routine_(self->argument_);
  }

 private:
  void* (*routine_)(void*);
  void* argument_;
};

}  // namespace

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*routine)(void*), void* argument) noexcept {
  static const auto create =
      reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  auto* counted = new (std::nothrow) Counted(routine, argument);
  if (counted == nullptr) return EAGAIN;
  const int error = create(thread, attributes, Counted::run, counted);
  if (error != 0) delete counted;
  return error;
}
