#include "agent/heat/worker.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "agent/protocol/json.h"
#include "agent/system/affinity.h"
#include "agent/system/shared_memory.h"
#include "agent/system/this_process.h"
#include "agent/workloads/gemm/gemm.h"
#include "agent/workloads/gemm/problem.h"
#include "agent/workloads/gemm/stage.h"
#include "kernels/matrix/buffer.h"

namespace labbench::agent {
namespace gemm {
namespace {

class Session {
 public:
  explicit Session(const Load& load)
      : spec_(load.spec),
        slots_(spec_),
        cpus_(load.cpus),
        kernel_(spec_.kernel),
        setup_{.batch = spec_.batch,
               .threads = spec_.gpu.on_cpu ? cpus_.size() : 1,
               .isa = kernels::isa_named(spec_.isa).value_or(kernels::best_isa()),
               .caches = {load.l1_bytes, load.l2_bytes},
               .gpu = spec_.gpu,
               .variant = load.variant} {
    if (spec_.candidate) {
      setup_.outside = {load.library, spec_.candidate->symbol, spec_.candidate->options};
    }
  }

  Loaded answer(const Load& order) {
    if (const std::size_t equals = order.setting.find('='); equals != std::string::npos) {
      set_variable(order.setting.substr(0, equals), order.setting.substr(equals + 1));
    }
    confine_to(cpus_);
    const auto start = Clock::now();
    const kernels::Backend backend = kernel_.load(setup_);
    return {backend.code_path,        backend.library, backend.caveat,
            nanoseconds_since(start), backend.gpu,     backend.better_setting};
  }

  Done answer(const Try& order) {
    setup_.variant = order.variant;
    has_called_ = false;
    copies_.clear();
    confine_to(cpus_);
    return {};
  }

  Prepared answer(const Prepare& /*order*/) {
    if (!memory_) memory_.emplace(Descriptor(Worker::kFirstDescriptor + 1), true);
    const std::int64_t prepare_ns = add_copy(shared_weights());
    if (!stage_) stage_ = is_for_cpu() ? make_cpu_stage(spec_) : make_gpu_stage(spec_, gemm());
    pin();
    const kernels::Footprint footprint = gemm().footprint();
    const kernels::Method method = gemm().method();
    kernels::Formats formats = gemm().formats();
    if (formats.weights == "fp32") formats.weights = name_of(kernel_.weight_format);
    return {prepare_ns, footprint.stored_weights,   footprint.weight_bytes, stage_->clock_read_ns(),
            formats,    footprint.activation_bytes, method.description,     method.splits};
  }

  Called answer(const Call& order) {
    const auto began = Clock::now();
    for (std::size_t call = 0; call < order.warm_ups; ++call) stage_->warm_up(gemm());
    Called called{.warm_up_ns = nanoseconds_since(began)};
    std::optional<ThreadCensus> census;
    if (kernel_.outside && is_for_cpu() && has_called_) census.emplace();
    const auto start = Clock::now();
    for (std::size_t call = 0; call < order.calls; ++call) {
      const std::int64_t timed_ns = has_called_ ? stage_->call_ns(gemm(), slot(call), called)
                                                : stage_->first_call_ns(gemm(), slot(call));
      called.timed_ns += timed_ns;
      called.longest_ns = std::max(called.longest_ns, timed_ns);
    }
    called.wall_ns = nanoseconds_since(start);
    if (census) called.threads = census->count();
    // Some libraries start their threads in the first call.
    if (!std::exchange(has_called_, true)) pin();
    return called;
  }

  Emulated answer(const Emulate& /*order*/) {
    return {gemm().check_with_emulator(slot(0).x.data(), slot(0).y.data())};
  }

  Done answer(const Dequantize& /*order*/) {
    const auto values = SharedFloats::create_in(Descriptor(Worker::kFirstDescriptor + 2),
                                                spec_.weights.rows * spec_.weights.columns);
    gemm().dequantize(values.span());
    return {};
  }

  Done answer(const CheckWeights& /*order*/) {
    if (!same_bytes(as_bytes(shared_weights().span()), as_bytes(copies_.front().weights.span())))
      fail_for_changing("W");
    return {};
  }

  Done answer(const MakeCopies& order) {
    const SharedFloats weights = shared_weights();
    confine_to(cpus_);
    while (copies_.size() < order.copies) {
      add_copy(weights);
      stage_->warm_up(*copies_.back().gemm);  // for its page faults
    }
    pin();
    return {};
  }

  Turn answer(const Spin& order) {
    std::vector<kernels::Gemm*> ring;
    for (const Copy& copy : copies_) ring.push_back(copy.gemm.get());
    std::vector<Slot> slots;
    while (slots.size() < order.slots) slots.push_back(slot(slots.size()));
    return stage_->spin(ring, slots, order.seconds);
  }

 private:
  struct Copy {
    kernels::Buffer<float> weights;  // for a kernel that reads the caller's
    std::unique_ptr<kernels::Gemm> gemm;
  };

  kernels::Gemm& gemm() { return *copies_.at(0).gemm; }
  Slot slot(std::size_t call) {
    return {slots_.x(memory_->span(), call), slots_.y(memory_->span(), call)};
  }
  [[nodiscard]] bool is_for_cpu() const { return kernel_.api == kernels::Api::none; }

  void pin() const {
    if (is_for_cpu()) pin_threads(cpus_);
  }

  static SharedFloats shared_weights() {
    return {Descriptor(dup(Worker::kFirstDescriptor)), false};
  }

  // Returns how long the preparation took.
  std::int64_t add_copy(const SharedFloats& shared) {
    Copy& copy = copies_.emplace_back();
    kernels::MatrixView weights = weights_in(shared, spec_.weights, spec_.is_compressed());
    if (kernel_.vendor && !kernel_.skips_zeros) {
      // It may read these in every call, so they get fresh huge pages like anyone's packed copy.
      copy.weights = kernels::Buffer<float>(shared.span().size());
      std::ranges::copy(shared.span(), copy.weights.data());
      weights.data = copy.weights.data();
    }
    const auto start = Clock::now();
    copy.gemm = kernel_.prepare(weights, setup_);
    return nanoseconds_since(start);
  }

  GemmSpec spec_;
  Slots slots_;
  std::vector<int> cpus_;
  const kernels::Kernel& kernel_;
  kernels::Setup setup_;
  std::optional<SharedFloats> memory_;
  std::unique_ptr<Stage> stage_;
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
