#include "agent/heat/worker.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "agent/protocol/json.h"
#include "agent/system/affinity.h"
#include "agent/system/cache_flush.h"
#include "agent/system/shared_memory.h"
#include "agent/workloads/gemm/exchange.h"
#include "agent/workloads/gemm/gemm.h"
#include "kernels/kernel.h"

namespace labbench::agent {
namespace gemm {
namespace {

double clock_read_ns() {
  constexpr int kReads = 32;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    const auto start = Clock::now();
    for (int read = 1; read < kReads; ++read) nanoseconds_since(start);
    least = std::min(least, nanoseconds_since(start));
  }
  return static_cast<double>(least) / kReads;
}

bool same_bytes(std::span<const float> one, std::span<const float> other) {
  return std::memcmp(one.data(), other.data(), one.size_bytes()) == 0;
}

// The X and the Y that a kernel is given. They stay at one address, as inside a model.
struct Operands {
  explicit Operands(const Slots& slots) : x(slots.x_size()), y(slots.y_size()) {}

  kernels::Buffer<float> x;
  kernels::Buffer<float> y;
};

class Session {
 public:
  explicit Session(const Load& load)
      : spec_(load.spec),
        slots_(spec_),
        cpus_(load.cpus),
        kernel_(*kernels::find_kernel(spec_.kernel)),
        setup_{.batch = spec_.batch,
               .threads = cpus_.size(),
               .isa = kernels::isa_named(spec_.isa).value_or(kernels::best_isa()),
               .caches = {load.l1_bytes, load.l2_bytes}} {
    if (spec_.candidate) {
      setup_.outside = {load.library, spec_.candidate->symbol, spec_.candidate->options};
    }
  }

  Loaded answer(const Load& /*order*/) {
    confine_to(cpus_);
    const auto start = Clock::now();
    const kernels::Backend backend = kernel_.load(setup_);
    return {backend.code_path, backend.library, backend.caveat, nanoseconds_since(start)};
  }

  Prepared answer(const Prepare& /*order*/) {
    memory_.emplace(Descriptor(Worker::kFirstDescriptor + 1), true);
    operands_.emplace_back(slots_);
    const std::int64_t prepare_ns = add_copy(shared_weights());
    pin_threads(cpus_);
    const kernels::Footprint footprint = gemm().footprint();
    kernels::Formats formats = gemm().formats();
    if (formats.weights == "fp32") formats.weights = name_of(kernel_.weight_format);
    return {prepare_ns, footprint.stored_weights, footprint.weight_bytes, clock_read_ns(), formats};
  }

  Called answer(const Call& order) {
    const Operands& operands = operands_.front();
    for (std::size_t call = 0; call < order.warm_ups; ++call) {
      gemm().run(operands.x.data(), operands.y.data());
    }
    std::optional<ThreadCensus> census;
    if (kernel_.outside && has_called_) census.emplace();
    Called called;
    const auto start = Clock::now();
    for (std::size_t call = 0; call < order.calls; ++call) {
      const std::int64_t timed_ns = timed_call(operands, call);
      called.timed_ns += timed_ns;
      called.longest_ns = std::max(called.longest_ns, timed_ns);
    }
    called.wall_ns = nanoseconds_since(start);
    if (census) called.threads = census->count();
    // Some libraries start their threads in the first call.
    if (!std::exchange(has_called_, true)) pin_threads(cpus_);
    return called;
  }

  Done answer(const Dequantize& /*order*/) {
    const auto values = SharedFloats::create_in(Descriptor(Worker::kFirstDescriptor + 2),
                                                spec_.weights.rows * spec_.weights.columns);
    gemm().dequantize(values.span());
    return {};
  }

  Done answer(const CheckWeights& /*order*/) {
    if (same_bytes(shared_weights().span(), copies_.front().weights.span())) return {};
    throw RunFailure(Reason::wrong_result, "it changed W, which is read-only");
  }

  Done answer(const MakeCopies& order) {
    const SharedFloats weights = shared_weights();
    const Operands& operands = operands_.front();
    confine_to(cpus_);
    while (copies_.size() < order.copies) {
      add_copy(weights);
      copies_.back().gemm->run(operands.x.data(), operands.y.data());  // for its page faults
    }
    pin_threads(cpus_);
    return {};
  }

  Turn answer(const Spin& order) {
    while (operands_.size() < order.slots) operands_.emplace_back(slots_);
    for (std::size_t slot = 0; slot < order.slots; ++slot) take_input(operands_[slot], slot);
    Turn turn{nanoseconds_since({})};
    std::size_t calls = 0;
    for (; calls == 0 || static_cast<double>(turn.timed_ns) < order.seconds * 1e9; ++calls) {
      const Operands& operands = operands_[calls % order.slots];
      copies_[calls % copies_.size()].gemm->run(operands.x.data(), operands.y.data());
      turn.timed_ns = nanoseconds_since({}) - turn.start_ns;
    }
    turn.calls = static_cast<std::int64_t>(calls);
    for (std::size_t slot = 0; slot < order.slots; ++slot) give_output(operands_[slot], slot);
    return turn;
  }

 private:
  struct Copy {
    kernels::Buffer<float> weights;  // for a kernel that reads the caller's
    std::unique_ptr<kernels::Gemm> gemm;
  };

  kernels::Gemm& gemm() { return *copies_.at(0).gemm; }

  static SharedFloats shared_weights() {
    return {Descriptor(dup(Worker::kFirstDescriptor)), false};
  }

  // Returns how long the preparation took.
  std::int64_t add_copy(const SharedFloats& shared) {
    Copy& copy = copies_.emplace_back();
    const float* weights = shared.span().data();
    if (kernel_.vendor) {
      // It reads these in every call, so they get fresh huge pages like anyone's packed copy.
      copy.weights = kernels::Buffer<float>(shared.span().size());
      std::ranges::copy(shared.span(), copy.weights.data());
      weights = copy.weights.data();
    }
    const auto start = Clock::now();
    copy.gemm = kernel_.prepare({weights, spec_.weights.rows, spec_.weights.columns}, setup_);
    return nanoseconds_since(start);
  }

  // Y starts as NaN, so only what the call itself wrote can pass the check.
  void take_input(const Operands& operands, std::size_t slot) {
    std::memset(operands.y.data(), 0xFF, operands.y.span().size_bytes());
    std::ranges::copy(slots_.x(memory_->span(), slot), operands.x.data());
  }

  void give_output(const Operands& operands, std::size_t slot) {
    // A thread that is still at work could stay ahead of the copy, but not of a look all over Y.
    const std::span<const float> y = operands.y.span();
    for (std::size_t part = 8; kernel_.outside && part > 0; --part) {
      if (!std::isnan(y[(y.size() - 1) / 8 * part + (y.size() - 1) % 8])) continue;
      throw RunFailure(Reason::wrong_result,
                       "when the call returned, Y held a NaN or was not all written");
    }
    std::ranges::copy(y, slots_.y(memory_->span(), slot).begin());
    if (kernel_.outside && !same_bytes(operands.x.span(), slots_.x(memory_->span(), slot))) {
      throw RunFailure(Reason::wrong_result, "it changed X, which is read-only");
    }
  }

  std::int64_t timed_call(const Operands& operands, std::size_t slot) {
    if (spec_.cold) {
      flush_process_from_caches({as_bytes(operands.x.span()), as_bytes(operands.y.span())});
    }
    take_input(operands, slot);
    kernels::Gemm& kernel = gemm();
    const auto start = Clock::now();
    kernel.run(operands.x.data(), operands.y.data());
    const std::int64_t timed_ns = nanoseconds_since(start);
    give_output(operands, slot);
    return timed_ns;
  }

  GemmSpec spec_;
  Slots slots_;
  std::vector<int> cpus_;
  const kernels::Kernel& kernel_;
  kernels::Setup setup_;
  std::optional<SharedFloats> memory_;
  std::vector<Operands> operands_;
  std::vector<Copy> copies_;
  bool has_called_ = false;
};

}  // namespace
}  // namespace gemm

void work_on_gemm() {
  std::optional<gemm::Session> session;
  serve_agent([&](const std::string& request) {
    const auto order = json::parse<gemm::Order>(request);
    if (const auto* load = std::get_if<gemm::Load>(&order)) session.emplace(*load);
    return std::visit([&](const auto& it) { return json::print(session.value().answer(it)); },
                      order);
  });
}

}  // namespace labbench::agent
