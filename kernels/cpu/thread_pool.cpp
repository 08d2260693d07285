#include "kernels/cpu/thread_pool.h"

#include <sched.h>

#include <map>

namespace labbench::kernels {
namespace {

// Counted in spins and not by the clock, so that being stopped between turns does not use it up.
constexpr int kSpinsBeforeSleep = 2'000'000;

// Waits until `value` is no longer `old`.
void await_change(const std::atomic<std::uint32_t>& value, std::uint32_t old, int spins) {
  for (; spins > 0; --spins) {
    if (value.load(std::memory_order_acquire) != old) return;
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    asm volatile("isb");
#endif
  }
  value.wait(old);
}

// With more threads than CPUs, a spinning thread holds up the one that it waits for.
int spins_for(std::size_t threads) {
  cpu_set_t allowed;
  const bool crowded = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                       static_cast<std::size_t>(CPU_COUNT(&allowed)) < threads;
  return crowded ? 0 : kSpinsBeforeSleep;
}

}  // namespace

ThreadPool::ThreadPool(std::size_t threads) : spins_(spins_for(threads)) {
  try {
    for (std::size_t thread = 1; thread < threads; ++thread) {
      helpers_.emplace_back([this, thread] { serve(thread); });
    }
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

std::shared_ptr<ThreadPool> ThreadPool::shared(std::size_t threads) {
  thread_local std::map<std::size_t, std::weak_ptr<ThreadPool>> pools;
  std::shared_ptr<ThreadPool> pool = pools[threads].lock();
  if (!pool) pools[threads] = pool = std::make_shared<ThreadPool>(threads);
  return pool;
}

void ThreadPool::stop() {
  call_ = nullptr;
  ++job_number_;
  job_number_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::dispatch(const void* body, Call call) {
  body_ = body;
  call_ = call;
  unfinished_.store(static_cast<std::uint32_t>(helpers_.size()), std::memory_order_relaxed);
  ++job_number_;
  job_number_.notify_all();
  call(body, 0);
  while (const std::uint32_t left = unfinished_.load(std::memory_order_acquire)) {
    await_change(unfinished_, left, spins_);
  }
}

void ThreadPool::serve(std::size_t thread) {
  for (std::uint32_t done = 0;; ++done) {
    await_change(job_number_, done, spins_);
    if (call_ == nullptr) return;
    call_(body_, thread);
    if (--unfinished_ == 0) unfinished_.notify_all();
  }
}

}  // namespace labbench::kernels
