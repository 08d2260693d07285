#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "agent/protocol/clock.h"
#include "agent/system/cache_flush.h"
#include "agent/workloads/gemm/stage.h"
#include "kernels/matrix/buffer.h"

namespace labbench::agent::gemm {
namespace {

struct Operands {
  explicit Operands(const Slots& slots) : x(slots.x_size()), y(slots.y_size()) {}

  kernels::Buffer<float> x;
  kernels::Buffer<float> y;
};

class CpuStage final : public Stage {
 public:
  explicit CpuStage(const GemmSpec& spec)
      : slots_(spec), cold_(spec.cold), distrusts_(spec.kernel.outside) {
    operands_.emplace_back(slots_);
  }

  void warm_up(kernels::Gemm& gemm) override {
    gemm.run(operands_[0].x.data(), operands_[0].y.data());
  }

  std::int64_t call_ns(kernels::Gemm& gemm, Slot slot, Called& called) override {
    const Operands& operands = operands_[0];
    if (cold_) {
      const auto start = Clock::now();
      flush_process_from_caches({as_bytes(operands.x.span()), as_bytes(operands.y.span())});
      called.eviction_ns += nanoseconds_since(start);
    }
    take_input(operands, slot);
    const auto start = Clock::now();
    gemm.run(operands.x.data(), operands.y.data());
    const std::int64_t timed_ns = nanoseconds_since(start);
    give_output(operands, slot);
    return timed_ns;
  }

  Turn spin(std::span<kernels::Gemm* const> ring, std::span<const Slot> slots,
            double seconds) override {
    while (operands_.size() < slots.size()) operands_.emplace_back(slots_);
    for (std::size_t at = 0; at < slots.size(); ++at) take_input(operands_[at], slots[at]);
    Turn turn{steady_ns()};
    std::size_t calls = 0;
    for (; calls == 0 || static_cast<double>(turn.timed_ns) < seconds * 1e9; ++calls) {
      const Operands& operands = operands_[calls % slots.size()];
      ring[calls % ring.size()]->run(operands.x.data(), operands.y.data());
      turn.timed_ns = steady_ns() - turn.start_ns;
    }
    turn.calls = static_cast<std::int64_t>(calls);
    for (std::size_t at = 0; at < std::min(calls, slots.size()); ++at)
      give_output(operands_[at], slots[at]);
    return turn;
  }

  double clock_read_ns() override {
    constexpr int kReads = 32;
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (int attempt = 0; attempt < 4; ++attempt) {
      const auto start = Clock::now();
      for (int read = 1; read < kReads; ++read) nanoseconds_since(start);
      least = std::min(least, nanoseconds_since(start));
    }
    return static_cast<double>(least) / kReads;
  }

 private:
  static void take_input(const Operands& operands, Slot slot) {
    std::memset(operands.y.data(), 0xFF, operands.y.span().size_bytes());
    std::ranges::copy(slot.x, operands.x.data());
  }

  void give_output(const Operands& operands, Slot slot) const {
    // A thread that is still at work could stay ahead of the copy, but not of a look all over Y.
    const std::span<const float> y = operands.y.span();
    for (std::size_t part = 8; distrusts_ && part > 0; --part) {
      if (!std::isnan(y[(y.size() - 1) / 8 * part + (y.size() - 1) % 8])) continue;
      throw RunFailure(Reason::wrong_result,
                       "when the call returned, Y held a NaN or was not all written");
    }
    std::ranges::copy(y, slot.y.begin());
    if (distrusts_ && !same_bytes(as_bytes(operands.x.span()), as_bytes(slot.x)))
      fail_for_changing("X");
  }

  Slots slots_;
  bool cold_;
  bool distrusts_;
  std::vector<Operands> operands_;
};

}  // namespace

std::unique_ptr<Stage> make_cpu_stage(const GemmSpec& spec) {
  return std::make_unique<CpuStage>(spec);
}

}  // namespace labbench::agent::gemm
