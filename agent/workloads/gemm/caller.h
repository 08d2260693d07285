#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agent/heat/worker.h"
#include "agent/workloads/gemm/exchange.h"
#include "agent/workloads/gemm/problem.h"
#include "agent/workloads/gemm/thread_rule.h"
#include "kernels/kernel.h"

namespace labbench::agent::gemm {

// Has one run's workers call its kernel, one worker at a time. It makes every input, and lets no
// result out whose outputs it has not checked.
class Caller {
 public:
  Caller(const RunSpec& run, Bench& bench, std::size_t most_calls);

  [[nodiscard]] const GemmSpec& spec() const { return spec_; }
  [[nodiscard]] const kernels::Kernel& kernel() const { return spec_.kernel; }
  [[nodiscard]] const std::vector<int>& cpus() const { return cpus_; }
  [[nodiscard]] const Problem& problem() const { return *problem_; }
  // Of a call, with the flushing and copying around it.
  [[nodiscard]] double call_wall_s() const { return call_wall_s_; }

  // Takes the memory that workers share, unless it has it; and gives that up.
  void hold(SharedInputs& inputs);
  void release();

  // Has a worker try them, and gives later workers the quickest. Returns those that suit.
  std::vector<Trial> choose_variant(const kernels::Variants& variants);
  [[nodiscard]] const std::string& variant() const { return variant_; }

  // Without `hold`, the worker can do no more than this.
  Loaded start_worker();
  Prepared prepare();
  // Notes in `round` what the worker held, and the worst residual of its calls.
  void end_worker(Round& round);
  void dismiss_worker() { worker_.reset(); }

  // Of the calls, since the last order.
  [[nodiscard]] std::span<float> x(std::size_t slot) const;
  [[nodiscard]] std::span<float> y(std::size_t slot) const;

  // The spec's own activations. They can be foreseen, so use them once.
  Called call_on_seeded_inputs();
  Called call_on_new_inputs(const Call& order);
  // On whatever x(0) holds.
  Called call_again() { return call({.calls = 1}); }

  std::optional<kernels::EmulatorCheck> check_with_emulator();  // the last call

  void make_copies(std::size_t copies);
  Turn spin(double seconds);

  // Once it has been called.
  Checker& checker();

 private:
  // Over the calls of one worker.
  struct Tally {
    double worst_residual = 0;
    std::int64_t warm_up_ns = 0;
    std::int64_t eviction_ns = 0;
    std::optional<GpuCalls> gpu_calls;
  };

  template <class Answer>
  Answer ask(const Order& order, double timeout_s, std::string_view doing);
  Loaded load_in_new_worker();
  void make_inputs(std::size_t slots);
  void check_outputs(std::size_t slots);
  Called call(const Call& order);
  [[nodiscard]] double load_timeout_s() const;

  Bench& bench_;
  RunSpec run_;
  GemmSpec spec_;
  Slots slots_;
  std::vector<int> cpus_;
  double timeout_s_;
  std::size_t most_calls_;
  ThreadRule thread_rule_;
  std::uint64_t secret_ = 0;
  std::uint64_t inputs_made_ = 0;
  double call_wall_s_;
  Tally tally_;
  std::optional<std::string> setting_;
  std::string variant_;
  std::optional<kernels::Formats> formats_;
  std::shared_ptr<Problem> problem_;
  std::optional<SharedFloats> memory_;
  Descriptor dequantized_file_;
  std::optional<SharedFloats> dequantized_;
  std::optional<Checker> own_checker_;
  std::optional<Worker> worker_;
};

}  // namespace labbench::agent::gemm
