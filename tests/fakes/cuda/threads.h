#pragma once

#include <ucontext.h>

#include <bit>
#include <cmath>
#include <cstddef>
#include <functional>
#include <vector>

// Enough of CUDA's language to compile the GPU code as C++, and to run it one group at a time. The
// threads of a group take turns from barrier to barrier.

// NOLINTBEGIN(bugprone-macro-parentheses)
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define ON_CPU
// NOLINTEND(bugprone-macro-parentheses)

struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct alignas(8) uint2 {
  unsigned x, y;
};

inline struct { unsigned x; } threadIdx, blockIdx, gridDim;

inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline uint4 __ldcg(const uint4* address) { return *address; }

class Group {
 public:
  static void run(unsigned threads, const std::function<void()>& body, bool has_barriers) {
    if (!has_barriers) {
      for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) body();
      return;
    }
    constexpr std::size_t kStackBytes = 32 << 10;
    static std::vector<char> stacks(1024 * kStackBytes);
    body_ = &body;
    contexts_.resize(threads);
    for (unsigned thread = 0; thread < threads; ++thread)
      start(contexts_[thread], &stacks[thread * kStackBytes], kStackBytes);
    // Backwards, so that a missing barrier shows.
    for (running_ = threads; running_ > 0;) {
      for (threadIdx.x = threads; threadIdx.x-- > 0;)
        swapcontext(&scheduler_, &contexts_[threadIdx.x]);
    }
  }

  static void wait() { swapcontext(&contexts_[threadIdx.x], &scheduler_); }

 private:
  static void start(ucontext_t& context, char* stack, std::size_t bytes) {
    getcontext(&context);
    context.uc_stack = {.ss_sp = stack, .ss_size = bytes};
    context.uc_link = &scheduler_;
    makecontext(
        &context, [] { (*body_)(), --running_; }, 0);
  }

  static inline const std::function<void()>* body_;
  static inline std::vector<ucontext_t> contexts_;
  static inline ucontext_t scheduler_;
  static inline unsigned running_;
};

inline void __syncthreads() { Group::wait(); }
