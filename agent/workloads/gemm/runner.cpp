#include <algorithm>
#include <map>
#include <optional>
#include <random>

#include "agent/heat/worker.h"
#include "agent/protocol/json.h"
#include "agent/protocol/turns.h"
#include "agent/system/shared_memory.h"
#include "agent/workloads/gemm/checker.h"
#include "agent/workloads/gemm/exchange.h"
#include "agent/workloads/gemm/gemm.h"
#include "kernels/kernel.h"

namespace labbench::agent {
namespace gemm {
namespace {

constexpr double kMostCallsATurn = 256;
// Long batches, because throttling tends to strike where processes hand over, which is not timed.
constexpr double kMostCallsUnderQuota = 8192;
constexpr double kSlotsBytes = 8 << 20;
// A load is slow for other reasons than a call, such as a cold disk.
constexpr double kLeastLoadTimeoutS = 10;

std::uint64_t secret() {
  std::random_device entropy;
  return std::uint64_t{entropy()} << 32 | entropy();
}

// One weight matrix and its checkers, for all runs of a heat that use it.
class Problem {
 public:
  explicit Problem(const kernels::WeightRecipe& recipe)
      : memory_(SharedFloats::create(recipe.rows * recipe.columns)),
        view_{memory_.span().data(), recipe.rows, recipe.columns},
        nonzeros_(generate_weights(recipe, memory_.span())) {}

  [[nodiscard]] int descriptor() const { return memory_.descriptor(); }
  [[nodiscard]] std::uint64_t nonzeros() const { return nonzeros_; }

  Checker& checker(kernels::Format format) {
    return checkers_.try_emplace(format, view_, format, secret_ + checkers_.size()).first->second;
  }

 private:
  SharedFloats memory_;
  kernels::MatrixView view_;
  std::uint64_t nonzeros_;
  std::uint64_t secret_ = secret();
  std::map<kernels::Format, Checker> checkers_;
};

const kernels::Kernel& kernel_named(const std::string& name) {
  if (const kernels::Kernel* kernel = kernels::find_kernel(name)) return *kernel;
  throw std::runtime_error("this agent has no kernel " + name);
}

class GemmRunner final : public Runner {
 public:
  GemmRunner(const RunSpec& run, Bench& bench)
      : bench_(bench),
        run_(run),
        spec_(run),
        slots_(spec_),
        kernel_(kernel_named(spec_.kernel)),
        cpus_(bench.machine.cpus_for(run)),
        // Enough for a scalar FMA that is emulated in software.
        timeout_s_(run.timeout_s.value_or(30 + spec_.dense_flops() / 2e7)),
        quota_period_s_(bench.machine.quota_period_s()),
        most_calls_(std::clamp(std::floor(kSlotsBytes / spec_.activation_bytes()), 1.0,
                               quota_period_s_ ? kMostCallsUnderQuota : kMostCallsATurn)) {}

  [[nodiscard]] MemoryNeed memory_need() const override {
    constexpr double kProcessBytes = 12 << 20;
    const kernels::WeightRecipe& weights = spec_.weights;
    return {.own_bytes = kProcessBytes + (most_calls_ + 1) * spec_.activation_bytes() +
                         memory_bytes(kernel_, weights.rows, weights.columns, 1 - weights.sparsity,
                                      spec_.batch, cpus_.size()),
            .shared_bytes = spec_.dense_weight_bytes(),
            .shared_key = problem_key()};
  }

  std::vector<DeviceFile> inspect() override {
    if (!kernel_.vendor) {
      kernel_.load({.isa = kernels::isa_named(spec_.isa).value_or(kernels::best_isa())});
      return {};
    }
    const std::string key = spec_.kernel + " " + std::to_string(cpus_.size());
    if (!bench_.known_libraries.contains(key)) {
      const Loaded loaded = start_worker({});
      const DeviceFile file = bench_.fingerprints.of_unchanging(spec_.kernel, loaded.library);
      bench_.known_libraries[key] = {file.path, file.sha256, loaded.code_path};
    }
    return {bench_.known_libraries[key]};
  }

  void start(SharedInputs& inputs, Round& round) override {
    if (!problem_) {
      problem_ = inputs.get<Problem>(problem_key(), spec_.weights);
      memory_ = SharedFloats::create(static_cast<std::size_t>(most_calls_) *
                                     (slots_.x_size() + slots_.y_size()));
    }
    const Loaded loaded = start_worker({problem_->descriptor(), memory_->descriptor()});
    if (kernel_.vendor) bench_.fingerprints.of_unchanging(spec_.kernel, loaded.library);
    const auto prepared = ask<Prepared>(Prepare{}, load_timeout_s(), "preparation");
    round.prepare_ns = prepared.prepare_ns;

    // The first call takes the page faults and is not counted. It alone gets the spec's own
    // activations, and only once: all others are new and cannot be foreseen.
    const bool first_round = !facts_;
    call({.calls = 1}, first_round, round);
    if (first_round) note_facts(loaded, prepared);
  }

  [[nodiscard]] double turn_s() const override {
    return std::max(call_wall_s_ * calls_in(kTurnS),
                    quota_period_s_.value_or(0) * kQuotaPeriodsATurn);
  }

  void take_turn(std::int64_t start_ns, Round& round) override {
    if (quota_period_s_) {
      call_for(*quota_period_s_, round);
      round.turns.push_back(call_for(*quota_period_s_ * kQuotaPeriodsATurn, round));
    } else {
      round.turns.push_back(call_batch(kTurnS, round));
    }
    round.turns.back().start_ns = start_ns;
  }

  void finish(Round& round) override {
    worker_->note_memory(round);
    worker_.reset();
  }

  void release() override {
    problem_.reset();
    memory_.reset();
  }

  [[nodiscard]] Facts facts() const override { return {cpus_, facts_.value()}; }

 private:
  [[nodiscard]] std::string problem_key() const {
    std::string key;
    for (const char* name : {"shape", "sparsity", "pattern", "seed"}) {
      key += to_text(*run_.parameters.find(name)) + " ";
    }
    return key;
  }

  [[nodiscard]] double load_timeout_s() const { return std::max(timeout_s_, kLeastLoadTimeoutS); }

  [[nodiscard]] double calls_in(double seconds) const {
    return std::clamp(std::round(seconds / call_wall_s_), 1.0, most_calls_);
  }

  // As many calls as take about `seconds` and have slots.
  Turn call_batch(double seconds, Round& round) {
    const auto calls = static_cast<std::size_t>(calls_in(seconds));
    // Others have had the caches and predictors since the last batch. Only a long cold call does
    // not care.
    const std::size_t warm_ups = spec_.cold && calls == 1 ? 0 : 1 + calls / 16;
    return {0, static_cast<std::int64_t>(calls), call({warm_ups, calls}, false, round).timed_ns};
  }

  // Batches for at least `seconds`.
  Turn call_for(double seconds, Round& round) {
    Turn total;
    for (const auto start = Clock::now(); seconds_since(start) < seconds;) {
      const Turn batch = call_batch(seconds - seconds_since(start), round);
      total.calls += batch.calls;
      total.timed_ns += batch.timed_ns;
    }
    return total;
  }

  template <class Answer>
  Answer ask(const Order& order, double timeout_s, std::string_view doing) {
    return json::parse<Answer>(worker_->ask(json::print(order), timeout_s, doing));
  }

  Loaded start_worker(std::vector<int> descriptors) {
    worker_.emplace(bench_, run_.workload, std::move(descriptors));
    const kernels::CacheSizes caches = bench_.machine.topology().caches_per_thread(cpus_);
    return ask<Loaded>(Load{run_, cpus_, caches.l1_bytes, caches.l2_bytes}, load_timeout_s(),
                       "loading");
  }

  Called call(const Call& order, bool seeded, Round& round) {
    const std::span<float> memory = memory_->span();
    for (std::size_t slot = 0; slot < order.calls; ++slot) {
      kernels::generate_activations(seeded ? spec_.weights.seed : secret_, calls_made_++,
                                    slots_.x(memory, slot));
    }
    const double other_calls_s =
        call_wall_s_ * static_cast<double>(order.calls + order.warm_ups - 1);
    const auto called = ask<Called>(order, timeout_s_ + 2 * other_calls_s, "a call");
    if (static_cast<double>(called.longest_ns) * 1e-9 > timeout_s_) {
      fail_as_overdue("a call", timeout_s_);
    }
    call_wall_s_ = static_cast<double>(std::max<std::int64_t>(called.wall_ns, 1)) * 1e-9 /
                   static_cast<double>(order.calls);
    Checker& checker = problem_->checker(kernel_.weight_format);
    for (std::size_t slot = 0; slot < order.calls; ++slot) {
      round.worst_residual =
          std::max(round.worst_residual.value_or(0),
                   checker.check(slots_.x(memory, slot), slots_.y(memory, slot)));
    }
    return called;
  }

  void note_facts(const Loaded& loaded, const Prepared& prepared) {
    const Checker& checker = problem_->checker(kernel_.weight_format);
    const std::span<float> x = slots_.x(memory_->span(), 0);
    const std::span<float> y = slots_.y(memory_->span(), 0);
    facts_ = {.code_path = loaded.code_path,
              .caveat = loaded.caveat.empty() ? std::nullopt : std::optional(loaded.caveat),
              .weight_format = std::string(name_of(kernel_.weight_format)),
              .nonzeros = problem_->nonzeros(),
              .stored_weights = prepared.stored_weights,
              .weight_bytes = prepared.weight_bytes,
              .tolerance = checker.tolerance(),
              .clock_read_ns = prepared.clock_read_ns,
              .output_sha256 = output_sha256(y),
              .accuracy = checker.accuracy(x, y, spec_.weights.seed)};
  }

  Bench& bench_;
  RunSpec run_;
  GemmSpec spec_;
  Slots slots_;
  const kernels::Kernel& kernel_;
  std::vector<int> cpus_;
  double timeout_s_;
  std::optional<double> quota_period_s_;
  double most_calls_;
  std::uint64_t secret_ = secret();
  std::uint64_t calls_made_ = 0;
  double call_wall_s_ = kTurnS;
  std::optional<GemmFacts> facts_;
  std::shared_ptr<Problem> problem_;
  std::optional<SharedFloats> memory_;
  std::optional<Worker> worker_;
};

}  // namespace
}  // namespace gemm

std::unique_ptr<Runner> make_gemm_runner(const RunSpec& spec, Bench& bench) {
  return std::make_unique<gemm::GemmRunner>(spec, bench);
}

}  // namespace labbench::agent
