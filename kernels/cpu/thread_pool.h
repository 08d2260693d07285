#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

namespace labbench::kernels {

// Runs one function on a fixed number of threads, the caller being thread 0. Between jobs the
// others spin for some tens of milliseconds before they sleep, as a vendor BLAS's threads do.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // The calling thread's one pool of that size. Several would spin against each other.
  static std::shared_ptr<ThreadPool> shared(std::size_t threads);

  [[nodiscard]] std::size_t size() const { return helpers_.size() + 1; }

  // Calls body(thread) on every thread and waits for all. `body` must not throw.
  template <class Body>
  void run(const Body& body) {
    if (helpers_.empty()) return body(0);
    dispatch(&body, [](const void* erased, std::size_t thread) {
      (*static_cast<const Body*>(erased))(thread);
    });
  }

 private:
  using Call = void (*)(const void*, std::size_t);

  void dispatch(const void* body, Call call);
  void serve(std::size_t thread);
  void stop();

  alignas(64) std::atomic<std::uint32_t> job_number_ = 0;
  const void* body_ = nullptr;
  Call call_ = nullptr;  // null ends the helpers
  int spins_;
  alignas(64) std::atomic<std::uint32_t> unfinished_ = 0;
  std::vector<std::thread> helpers_;
};

}  // namespace labbench::kernels
