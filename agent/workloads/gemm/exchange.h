#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/protocol/gemm_spec.h"
#include "agent/protocol/messages.h"
#include "agent/system/thread_census.h"
#include "kernels/matrix/formats.h"

// What passes between the gemm runner and its worker.
namespace labbench::agent::gemm {

// Shared memory with the X and the Y of each call of a turn.
class Slots {
 public:
  explicit Slots(const GemmSpec& spec)
      : x_size_(spec.weights.columns * spec.batch), y_size_(spec.weights.rows * spec.batch) {}

  [[nodiscard]] std::size_t x_size() const { return x_size_; }
  [[nodiscard]] std::size_t y_size() const { return y_size_; }

  [[nodiscard]] std::span<float> x(std::span<float> memory, std::size_t call) const {
    return memory.subspan(call * (x_size_ + y_size_), x_size_);
  }
  [[nodiscard]] std::span<float> y(std::span<float> memory, std::size_t call) const {
    return memory.subspan(call * (x_size_ + y_size_) + x_size_, y_size_);
  }

 private:
  std::size_t x_size_;
  std::size_t y_size_;
};

struct Load {
  static constexpr std::string_view kName = "load";
  RunSpec spec;
  std::vector<int> cpus;
  std::size_t l1_bytes = 0;
  std::size_t l2_bytes = 0;
  std::string library;  // of a candidate
  std::string variant;
  std::string setting;  // of a variable

  void members(auto&& visit) {
    visit("spec", spec);
    visit("cpus", cpus);
    visit("l1_bytes", l1_bytes);
    visit("l2_bytes", l2_bytes);
    visit("setting", setting);
    visit("variant", variant);
    visit("library", library);
  }
};

struct Loaded {
  std::string code_path;
  std::string library;
  std::string caveat;
  std::int64_t load_ns = 0;
  std::optional<kernels::GpuFacts> gpu;
  std::string better_setting;

  void members(auto&& visit) {
    visit("code_path", code_path);
    visit("library", library);
    visit("caveat", caveat);
    visit("load_ns", load_ns);
    visit("gpu", gpu);
    visit("better_setting", better_setting);
  }
};

inline constexpr std::string_view kPrepare = "prepare";
inline constexpr std::string_view kDequantize = "dequantize";
inline constexpr std::string_view kCheckWeights = "check_weights";
inline constexpr std::string_view kEmulate = "emulate";
inline constexpr std::string_view kDone = "done";
// The worker has the weights as its first descriptor, and the slots as its second.
using Prepare = Signal<kPrepare>;
using Dequantize = Signal<kDequantize>;      // into the empty file that is its third
using CheckWeights = Signal<kCheckWeights>;  // that the kernel left them as they were
using Emulate = Signal<kEmulate>;            // the call of the first slot
using Done = Signal<kDone>;

struct Prepared {
  std::int64_t prepare_ns = 0;
  std::uint64_t stored_weights = 0;
  std::uint64_t weight_bytes = 0;
  double clock_read_ns = 0;
  kernels::Formats formats;
  std::optional<std::uint64_t> activation_bytes;
  std::string method;
  std::optional<std::uint64_t> splits;

  void members(auto&& visit) {
    visit("prepare_ns", prepare_ns);
    visit("stored_weights", stored_weights);
    visit("weight_bytes", weight_bytes);
    visit("clock_read_ns", clock_read_ns);
    visit("formats", formats);
    visit("activation_bytes", activation_bytes);
    visit("method", method);
    visit("splits", splits);
  }
};

// Drops what is prepared, so that this variant can be.
struct Try {
  static constexpr std::string_view kName = "try";
  std::string variant;

  void members(auto&& visit) { visit("variant", variant); }
};

struct Emulated {
  std::optional<kernels::EmulatorCheck> check;

  void members(auto&& visit) { visit("check", check); }
};

// One timed call for each of the first slots, after some untimed ones on an X that is used up.
struct Call {
  static constexpr std::string_view kName = "call";
  std::size_t warm_ups = 0;
  std::size_t calls = 0;

  void members(auto&& visit) {
    visit("warm_ups", warm_ups);
    visit("calls", calls);
  }
};

struct Called {
  std::int64_t timed_ns = 0;
  std::int64_t longest_ns = 0;
  std::int64_t warm_up_ns = 0;
  std::int64_t eviction_ns = 0;
  std::int64_t wall_ns = 0;          // with the flushing and copying between the calls
  std::optional<ThreadUse> threads;  // of a candidate, once it has had a call to start them
  std::optional<GpuCalls> gpu_calls;

  void members(auto&& visit) {
    visit("timed_ns", timed_ns);
    visit("longest_ns", longest_ns);
    visit("warm_up_ns", warm_up_ns);
    visit("eviction_ns", eviction_ns);
    visit("wall_ns", wall_ns);
    visit("threads", threads);
    visit("gpu_calls", gpu_calls);
  }
};

// Prepares the kernel again and again, until it is there so often.
struct MakeCopies {
  static constexpr std::string_view kName = "make_copies";
  std::size_t copies = 1;

  void members(auto&& visit) { visit("copies", copies); }
};

// Calls back to back, going round the copies and the first slots. The answer is a Turn.
struct Spin {
  static constexpr std::string_view kName = "spin";
  static constexpr std::size_t kMostSlots = 2;  // more would leave X and Y colder than in a turn
  double seconds = 0;
  std::size_t slots = 1;

  void members(auto&& visit) {
    visit("seconds", seconds);
    visit("slots", slots);
  }
};

using Order =
    std::variant<Load, Try, Prepare, Call, Emulate, Dequantize, CheckWeights, MakeCopies, Spin>;

}  // namespace labbench::agent::gemm
