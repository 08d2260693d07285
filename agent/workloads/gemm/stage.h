#pragma once

#include <cstring>
#include <memory>
#include <span>

#include "agent/workloads/gemm/exchange.h"

namespace labbench::agent::gemm {

// One call's X and Y, in the memory that the agent sees.
struct Slot {
  std::span<const float> x;
  std::span<float> y;
};

// Where a worker calls its kernel, and how it times that. The X and Y that the kernel is given are
// the stage's own, and stay at one address, as inside a model. Y starts as NaN, so only what the
// call itself wrote can pass the check.
class Stage {
 public:
  virtual ~Stage() = default;

  // Untimed, on an X that is used up.
  virtual void warm_up(kernels::Gemm& gemm) = 0;
  // With all that a caller would wait for, such as a driver's loading of code.
  virtual std::int64_t first_call_ns(kernels::Gemm& gemm, Slot slot) {
    Called unused;
    return call_ns(gemm, slot, unused);
  }
  // It may note more in `called`.
  virtual std::int64_t call_ns(kernels::Gemm& gemm, Slot slot, Called& called) = 0;
  // Calls back to back for at least `seconds`, going round the copies and the slots.
  virtual Turn spin(std::span<kernels::Gemm* const> ring, std::span<const Slot> slots,
                    double seconds) = 0;
  // What timing nothing gives.
  virtual double clock_read_ns() = 0;
};

std::unique_ptr<Stage> make_cpu_stage(const GemmSpec& spec);
std::unique_ptr<Stage> make_gpu_stage(const GemmSpec& spec, kernels::Gemm& gemm);

[[noreturn]] inline void fail_for_changing(const std::string& operand) {
  throw RunFailure(Reason::wrong_result, "it changed " + operand + ", which is read-only");
}

inline bool same_bytes(std::span<const std::byte> one, std::span<const std::byte> other) {
  return std::memcmp(one.data(), other.data(), one.size()) == 0;
}

}  // namespace labbench::agent::gemm
