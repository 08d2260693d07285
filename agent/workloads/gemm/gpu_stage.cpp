// X reaches its place only just before the start mark, and Y is copied away right after the stop
// mark, both in the timed queue. So work that escapes that queue cannot give a right answer.

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "agent/protocol/clock.h"
#include "agent/workloads/gemm/stage.h"
#include "kernels/gpu/gpu_gemm.h"
#include "kernels/gpu/stopwatch.h"
#include "kernels/matrix/buffer.h"

namespace labbench::agent::gemm {
namespace {

using kernels::gpu::GpuGemm;
using kernels::gpu::Memory;

GpuGemm& on_gpu(kernels::Gemm& gemm) { return dynamic_cast<GpuGemm&>(gemm); }

class GpuStage final : public Stage {
 public:
  GpuStage(const GemmSpec& spec, GpuGemm& gemm)
      : device_(gemm.device()),
        distrusts_(spec.kernel.outside),
        host_x_(gemm.x_bytes()),
        host_y_(gemm.y_bytes()),
        working_(allocate()),
        resting_(allocate()),
        stopwatch_(device_) {
    if (spec.cold) ballast_.emplace(device_, 2 * device_.facts().cache_bytes);
    device_.fill(working_.x, 0, host_x_.size());
    device_.finish();
  }

  void warm_up(kernels::Gemm& gemm) override {
    launch(gemm, working_);
    device_.finish();
  }

  std::int64_t first_call_ns(kernels::Gemm& gemm, Slot slot) override {
    take_input(gemm, working_, slot);
    const auto start = Clock::now();
    warm_up(gemm);
    const std::int64_t waited_ns = nanoseconds_since(start);
    give_output(gemm, working_, slot);
    return waited_ns;
  }

  std::int64_t call_ns(kernels::Gemm& gemm, Slot slot, Called& called) override {
    const std::int64_t upload_ns = take_input(gemm, resting_, slot);
    const auto reading = stopwatch_.time(
        [&] {
          if (ballast_) ballast_->queue_reads(1);
          device_.fill(working_.y, 0xFF, host_y_.size());
          device_.copy(resting_.x, working_.x, host_x_.size());
        },
        [&] { launch(gemm, working_); },
        [&] { device_.copy(working_.y, resting_.y, host_y_.size()); });
    const std::int64_t download_ns = give_output(gemm, resting_, slot);
    if (!called.gpu_calls) called.gpu_calls.emplace();
    called.gpu_calls->add({1, upload_ns, download_ns, reading.exposed ? 1 : 0});
    if (distrusts_) {
      std::vector<std::byte> left(host_x_.size());
      device_.download(working_.x, left);
      if (!same_bytes(left, host_x_.span())) fail_for_changing("X");
    }
    return reading.nanoseconds;
  }

  Turn spin(std::span<kernels::Gemm* const> ring, std::span<const Slot> slots,
            double seconds) override {
    static_assert(Spin::kMostSlots == 2);
    constexpr std::int64_t kBetweenWaitsNs = 5'000'000;
    const std::array operands{working_, resting_};
    for (std::size_t at = 0; at < slots.size(); ++at)
      take_input(*ring[0], operands.at(at), slots[at]);
    Turn turn{steady_ns()};
    std::size_t calls = 0;
    for (std::size_t burst = 1; calls == 0 || static_cast<double>(turn.timed_ns) < seconds * 1e9;) {
      for (const std::size_t end = calls + burst; calls < end; ++calls) {
        launch(*ring[calls % ring.size()], operands.at(calls % slots.size()));
      }
      device_.finish();
      const std::int64_t earlier_ns = std::exchange(turn.timed_ns, steady_ns() - turn.start_ns);
      if (turn.timed_ns - earlier_ns < kBetweenWaitsNs) burst *= 2;
    }
    turn.calls = static_cast<std::int64_t>(calls);
    for (std::size_t at = 0; at < slots.size(); ++at)
      give_output(*ring[0], operands.at(at), slots[at]);
    return turn;
  }

  double clock_read_ns() override {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (int attempt = 0; attempt < 4; ++attempt)
      least = std::min(least, stopwatch_.time([] {}).nanoseconds);
    return static_cast<double>(least);
  }

 private:
  struct Operands {
    Memory x;
    Memory y;
  };

  Operands allocate() {
    return {device_.allocate(host_x_.size()), device_.allocate(host_y_.size())};
  }

  static void launch(kernels::Gemm& gemm, const Operands& operands) {
    on_gpu(gemm).launch(operands.x, operands.y);
  }

  // These return how long the transfer took.
  std::int64_t take_input(kernels::Gemm& gemm, const Operands& operands, Slot slot) {
    device_.fill(operands.y, 0xFF, host_y_.size());
    on_gpu(gemm).encode_x(slot.x.data(), host_x_.span());
    device_.finish();
    const auto start = Clock::now();
    device_.upload(host_x_.span(), operands.x);
    return nanoseconds_since(start);
  }

  std::int64_t give_output(kernels::Gemm& gemm, const Operands& operands, Slot slot) {
    const auto start = Clock::now();
    device_.download(operands.y, host_y_.span());
    const std::int64_t download_ns = nanoseconds_since(start);
    on_gpu(gemm).decode_y(host_y_.span(), slot.y.data());
    return download_ns;
  }

  kernels::gpu::Device& device_;
  bool distrusts_;
  kernels::Buffer<std::byte> host_x_;
  kernels::Buffer<std::byte> host_y_;
  Operands working_;
  Operands resting_;
  kernels::gpu::Stopwatch stopwatch_;
  std::optional<kernels::gpu::Ballast> ballast_;
};

}  // namespace

std::unique_ptr<Stage> make_gpu_stage(const GemmSpec& spec, kernels::Gemm& gemm) {
  return std::make_unique<GpuStage>(spec, on_gpu(gemm));
}

}  // namespace labbench::agent::gemm
