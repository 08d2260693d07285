#include "agent/workloads/gemm/caller.h"

#include <algorithm>
#include <utility>

#include "agent/protocol/json.h"
#include "agent/protocol/turns.h"

namespace labbench::agent::gemm {
namespace {

// A load is slow for other reasons than a call, such as a cold disk.
constexpr double kLeastLoadTimeoutS = 10;
// A driver may have to compile every kernel.
constexpr double kLeastGpuLoadTimeoutS = 180;

}  // namespace

Caller::Caller(const RunSpec& run, Bench& bench, std::size_t most_calls)
    : bench_(bench),
      run_(run),
      spec_(run),
      slots_(spec_),
      cpus_(bench.machine.cpus_for(run)),
      // Enough for a scalar FMA that is emulated in software.
      timeout_s_(run.timeout_s.value_or(
          30 + (spec_.is_compressed() ? 8 * spec_.nonzeros() * static_cast<double>(spec_.batch)
                                      : spec_.dense_flops()) /
                   2e7)),
      most_calls_(most_calls),
      thread_rule_(cpus_.size()),
      call_wall_s_(kTurnS) {
  if (spec_.kernel.load == nullptr)
    throw std::runtime_error("this agent has no kernel " + run.parameters.text("kernel"));
}

template <class Answer>
Answer Caller::ask(const Order& order, double timeout_s, std::string_view doing) {
  return json::parse<Answer>(worker_.value().ask(json::print(order), timeout_s, doing));
}

double Caller::load_timeout_s() const {
  return std::max(timeout_s_, spec_.kernel.api == kernels::Api::none ? kLeastLoadTimeoutS
                                                                     : kLeastGpuLoadTimeoutS);
}

void Caller::hold(SharedInputs& inputs) {
  if (problem_) return;
  secret_ = new_secret();
  problem_ = inputs.get<Problem>(weights_key(run_), run_, &bench_);
  memory_ = SharedFloats::create(most_calls_ * (slots_.x_size() + slots_.y_size()));
  dequantized_file_ = SharedFloats::empty_file();
}

void Caller::release() {
  own_checker_.reset();
  dequantized_.reset();
  dequantized_file_ = Descriptor();
  problem_.reset();
  memory_.reset();
}

Loaded Caller::start_worker() {
  Loaded loaded = load_in_new_worker();
  if (setting_ || loaded.better_setting.empty()) return loaded;
  setting_ = loaded.better_setting;
  try {
    return load_in_new_worker();
  } catch (const RunFailure&) {
    setting_ = "";  // the library was built without that code
    return load_in_new_worker();
  }
}

Loaded Caller::load_in_new_worker() {
  const kernels::CacheSizes caches = bench_.machine.topology().caches_per_thread(cpus_);
  Load load{run_, cpus_, caches.l1_bytes, caches.l2_bytes, {}, variant_, setting_.value_or("")};
  // A GPU's driver has threads of its own, and a call would wait for them if they shared its CPU.
  if (!spec_.gpu.on_cpu) load.cpus = bench_.machine.cores_for(run_);
  if (spec_.candidate) load.library = bench_.library_of(*spec_.candidate);
  worker_.emplace(bench_, run_.workload,
                  problem_ ? std::vector{problem_->memory_for(spec_).descriptor(),
                                         memory_->descriptor(), dequantized_file_.get()}
                           : std::vector<int>());
  tally_ = {};
  return ask<Loaded>(load, load_timeout_s(), "loading");
}

std::vector<Trial> Caller::choose_variant(const kernels::Variants& variants) {
  constexpr int kMostCalls = 9;
  constexpr double kEnoughS = 0.05;
  start_worker();
  std::vector<Trial> trials;
  std::string refusal;
  for (const std::string& variant : variants) {
    try {
      ask<Done>(Try{variant}, load_timeout_s(), "preparation");
      prepare();
      call_on_new_inputs({.calls = 1});
    } catch (const RunFailure& failure) {
      if (failure.reason != Reason::unsupported) throw;
      if (refusal.empty()) refusal = failure.what();
      continue;
    }
    const auto start = Clock::now();
    Trial& trial = trials.emplace_back(Trial{variant, call_on_new_inputs({.calls = 1}).timed_ns});
    for (int call = 1; call < kMostCalls && seconds_since(start) < kEnoughS; ++call) {
      trial.quickest_ns = std::min(trial.quickest_ns, call_on_new_inputs({.calls = 1}).timed_ns);
    }
  }
  dismiss_worker();
  if (trials.empty()) throw RunFailure(Reason::unsupported, refusal);
  variant_ = std::ranges::min(trials, {}, &Trial::quickest_ns).variant;
  return trials;
}

std::optional<kernels::EmulatorCheck> Caller::check_with_emulator() {
  return ask<Emulated>(Emulate{}, load_timeout_s(), "the emulation").check;
}

Prepared Caller::prepare() {
  auto prepared = ask<Prepared>(Prepare{}, load_timeout_s(), "preparation");
  if (std::exchange(formats_, prepared.formats).value_or(prepared.formats) != prepared.formats) {
    throw RunFailure(Reason::error, "the kernel declared other formats than in its first round");
  }
  return prepared;
}

void Caller::end_worker(Round& round) {
  if (spec_.kernel.outside) ask<Done>(CheckWeights{}, load_timeout_s(), "the check of its weights");
  round.worst_residual = tally_.worst_residual;
  round.warm_up_ns = tally_.warm_up_ns;
  if (tally_.eviction_ns > 0) round.eviction_ns = tally_.eviction_ns;
  round.gpu_calls = tally_.gpu_calls;
  worker_->note_memory(round);
  worker_.reset();
}

std::span<float> Caller::x(std::size_t slot) const { return slots_.x(memory_->span(), slot); }
std::span<float> Caller::y(std::size_t slot) const { return slots_.y(memory_->span(), slot); }

Checker& Caller::checker() {
  if (own_checker_) return *own_checker_;
  const kernels::Formats& formats = formats_.value();
  if (formats == kernels::Formats{std::string(name_of(spec_.kernel.weight_format))}) {
    return problem_->checker(spec_.kernel.weight_format);
  }
  Reference reference{problem_->weights_for(spec_), spec_.kernel.weight_format, formats};
  if (formats.weights != name_of(spec_.kernel.weight_format) &&
      (spec_.kernel.outside || formats.weights != kernels::kTensorE4m3)) {
    ask<Done>(Dequantize{}, load_timeout_s(), "dequantize");
    reference.dequantized = dequantized_.emplace(std::move(dequantized_file_), false).span().data();
    dequantized_file_ = SharedFloats::empty_file();  // later workers get no hold on the first
  }
  return own_checker_.emplace(reference, new_secret());
}

void Caller::make_inputs(std::size_t slots) {
  for (std::size_t slot = 0; slot < slots; ++slot) {
    kernels::generate_activations(secret_, inputs_made_++, x(slot));
  }
}

void Caller::check_outputs(std::size_t slots) {
  for (std::size_t slot = 0; slot < slots; ++slot) {
    tally_.worst_residual = std::max(tally_.worst_residual, checker().check(x(slot), y(slot)));
  }
}

Called Caller::call_on_seeded_inputs() {
  kernels::generate_activations(spec_.weights.seed, 0, x(0));
  return call_again();
}

Called Caller::call_on_new_inputs(const Call& order) {
  make_inputs(order.calls);
  return call(order);
}

Called Caller::call(const Call& order) {
  const double other_calls_s = call_wall_s_ * static_cast<double>(order.calls + order.warm_ups - 1);
  const auto called = ask<Called>(order, timeout_s_ + 2 * other_calls_s, "a call");
  if (static_cast<double>(called.longest_ns) * 1e-9 > timeout_s_) {
    fail_as_overdue("a call", timeout_s_);
  }
  call_wall_s_ = static_cast<double>(std::max<std::int64_t>(called.wall_ns, 1)) * 1e-9 /
                 static_cast<double>(order.calls);
  check_outputs(order.calls);
  if (called.threads) thread_rule_.judge(order, called);
  tally_.warm_up_ns += called.warm_up_ns;
  tally_.eviction_ns += called.eviction_ns;
  if (called.gpu_calls) {
    (tally_.gpu_calls ? *tally_.gpu_calls : tally_.gpu_calls.emplace()).add(*called.gpu_calls);
  }
  return called;
}

void Caller::make_copies(std::size_t copies) {
  ask<Done>(MakeCopies{copies}, load_timeout_s() * static_cast<double>(copies), "preparation");
}

Turn Caller::spin(double seconds) {
  const std::size_t slots = std::min(most_calls_, Spin::kMostSlots);
  make_inputs(slots);
  Turn turn = ask<Turn>(Spin{seconds, slots}, seconds + timeout_s_, "a call");
  check_outputs(std::min(slots, static_cast<std::size_t>(turn.calls)));
  turn.start_ns = bench_.on_heat_clock(turn.start_ns);
  return turn;
}

}  // namespace labbench::agent::gemm
