#include "kernels/cpu/thread_pool.h"

namespace labbench::kernels {
namespace {

// Counted in spins and not by the clock, so that being stopped between turns does not use it up.
constexpr int kYieldsBeforeSleep = 10'000;

// The yield lets more threads than cores make progress.
template <class Condition>
bool spin_briefly(const Condition& is_met) {
  for (int spin = 0; spin < 256; ++spin) {
    if (is_met()) return true;
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    asm volatile("isb");
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

ThreadPool::ThreadPool(std::size_t threads) {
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

void ThreadPool::stop() {
  call_ = nullptr;
  ++job_number_;
  job_number_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::dispatch(const void* body, Call call) {
  body_ = body;
  call_ = call;
  unfinished_.store(helpers_.size(), std::memory_order_relaxed);
  ++job_number_;
  job_number_.notify_all();
  call(body, 0);
  while (!spin_briefly([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
  }
}

void ThreadPool::serve(std::size_t thread) {
  for (std::uint32_t done = 0;; ++done) {
    const auto has_job = [&] { return job_number_.load(std::memory_order_acquire) != done; };
    for (int yields = 0; !spin_briefly(has_job); ++yields) {
      if (yields >= kYieldsBeforeSleep) job_number_.wait(done);
    }
    if (call_ == nullptr) return;
    call_(body_, thread);
    unfinished_.fetch_sub(1, std::memory_order_release);
  }
}

}  // namespace labbench::kernels
