#include "agent/heat/worker.h"

#include <algorithm>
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
               .caches = {load.l1_bytes, load.l2_bytes}} {}

  Loaded load() {
    confine_to(cpus_);
    const kernels::Backend backend = kernel_.load(setup_);
    return {backend.code_path, backend.library, backend.caveat};
  }

  Prepared prepare() {
    const auto shared = SharedFloats::attach(Worker::kFirstDescriptor, false);
    const float* weights = shared.span().data();
    if (kernel_.vendor) {
      // It reads these in every call, so they get fresh huge pages like anyone's packed copy.
      own_weights_ = kernels::Buffer<float>(shared.span().size());
      std::ranges::copy(shared.span(), own_weights_.data());
      weights = own_weights_.data();
    }
    memory_.emplace(SharedFloats::attach(Worker::kFirstDescriptor + 1, true));
    x_ = kernels::Buffer<float>(slots_.x_size());
    y_ = kernels::Buffer<float>(slots_.y_size());

    const auto start = Clock::now();
    gemm_ = kernel_.prepare({weights, spec_.weights.rows, spec_.weights.columns}, setup_);
    const std::int64_t prepare_ns = nanoseconds_since(start);
    pin_threads(cpus_);
    const kernels::Footprint footprint = gemm_->footprint();
    return {prepare_ns, footprint.stored_weights, footprint.weight_bytes, clock_read_ns()};
  }

  Called call(const Call& order) {
    for (std::size_t call = 0; call < order.warm_ups; ++call) gemm_->run(x_.data(), y_.data());
    Called called;
    const auto start = Clock::now();
    for (std::size_t call = 0; call < order.calls; ++call) {
      const std::int64_t timed_ns = timed_call(call);
      called.timed_ns += timed_ns;
      called.longest_ns = std::max(called.longest_ns, timed_ns);
    }
    called.wall_ns = nanoseconds_since(start);
    // Some libraries start their threads in the first call.
    if (!std::exchange(has_called_, true)) pin_threads(cpus_);
    return called;
  }

 private:
  // X and Y stay at one address and have just been written, as inside a model. Y starts as NaN and
  // is copied out at once, so only what the call itself wrote can pass the check.
  std::int64_t timed_call(std::size_t slot) {
    if (spec_.cold) flush_process_from_caches({as_bytes(x_.span()), as_bytes(y_.span())});
    std::memset(y_.data(), 0xFF, y_.span().size_bytes());
    std::ranges::copy(slots_.x(memory_->span(), slot), x_.data());
    const auto start = Clock::now();
    gemm_->run(x_.data(), y_.data());
    const std::int64_t timed_ns = nanoseconds_since(start);
    std::ranges::copy(y_.span(), slots_.y(memory_->span(), slot).begin());
    return timed_ns;
  }

  GemmSpec spec_;
  Slots slots_;
  std::vector<int> cpus_;
  const kernels::Kernel& kernel_;
  kernels::Setup setup_;
  std::optional<SharedFloats> memory_;
  kernels::Buffer<float> own_weights_;
  kernels::Buffer<float> x_;
  kernels::Buffer<float> y_;
  std::unique_ptr<kernels::Gemm> gemm_;
  bool has_called_ = false;
};

}  // namespace
}  // namespace gemm

void work_on_gemm() {
  std::optional<gemm::Session> session;
  serve_agent([&](const std::string& request) {
    const auto order = json::parse<gemm::Order>(request);
    if (const auto* load = std::get_if<gemm::Load>(&order)) {
      return json::print(session.emplace(*load).load());
    }
    if (const auto* call = std::get_if<gemm::Call>(&order)) {
      return json::print(session.value().call(*call));
    }
    return json::print(session.value().prepare());
  });
}

}  // namespace labbench::agent
