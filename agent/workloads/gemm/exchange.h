#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/protocol/gemm_spec.h"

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

  void members(auto&& visit) {
    visit("spec", spec);
    visit("cpus", cpus);
    visit("l1_bytes", l1_bytes);
    visit("l2_bytes", l2_bytes);
  }
};

struct Loaded {
  std::string code_path;
  std::string library;
  std::string caveat;

  void members(auto&& visit) {
    visit("code_path", code_path);
    visit("library", library);
    visit("caveat", caveat);
  }
};

// The worker has the weights as its first descriptor, and the slots as its second.
struct Prepare {
  static constexpr std::string_view kName = "prepare";
  void members(auto&& /*visit*/) {}
};

struct Prepared {
  std::int64_t prepare_ns = 0;
  std::uint64_t stored_weights = 0;
  std::uint64_t weight_bytes = 0;
  double clock_read_ns = 0;

  void members(auto&& visit) {
    visit("prepare_ns", prepare_ns);
    visit("stored_weights", stored_weights);
    visit("weight_bytes", weight_bytes);
    visit("clock_read_ns", clock_read_ns);
  }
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
  std::int64_t wall_ns = 0;  // with the flushing and copying between the calls

  void members(auto&& visit) {
    visit("timed_ns", timed_ns);
    visit("longest_ns", longest_ns);
    visit("wall_ns", wall_ns);
  }
};

using Order = std::variant<Load, Prepare, Call>;

}  // namespace labbench::agent::gemm
