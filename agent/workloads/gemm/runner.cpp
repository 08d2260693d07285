#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "agent/protocol/turns.h"
#include "agent/protocol/units.h"
#include "agent/workloads/gemm/caller.h"
#include "agent/workloads/gemm/gemm.h"
#include "agent/workloads/gemm/replay_probes.h"
#include "kernels/matrix/random.h"

namespace labbench::agent {
namespace gemm {
namespace {

double most_calls_a_batch(const GemmSpec& spec, bool under_quota) {
  constexpr double kSlotsBytes = 8 << 20;
  // Under a quota batches are long, because throttling tends to strike where processes hand over,
  // which is not timed.
  return std::clamp(std::floor(kSlotsBytes / spec.activation_bytes()), 1.0,
                    under_quota ? 8192.0 : 256.0);
}

std::vector<std::uint32_t> sampled_bits(std::span<const float> y) {
  std::vector<std::uint32_t> bits(std::min<std::size_t>(y.size(), 64));
  kernels::Random random(0, 0);
  for (std::size_t at = 0; at < bits.size(); ++at)
    bits[at] =
        std::bit_cast<std::uint32_t>(y[bits.size() == y.size() ? at : random.below(y.size())]);
  return bits;
}

class GemmRunner final : public Runner {
 public:
  GemmRunner(const RunSpec& run, Bench& bench)
      : bench_(bench),
        run_(run),
        quota_period_s_(bench.machine.quota_period_s()),
        most_calls_(most_calls_a_batch(GemmSpec(run), quota_period_s_.has_value())),
        caller_(run, bench, static_cast<std::size_t>(most_calls_)),
        spec_(caller_.spec()),
        kernel_(caller_.kernel()) {}

  [[nodiscard]] MemoryNeed memory_need() const override {
    constexpr double kProcessBytes = 12 << 20;
    constexpr double kBytesToRead = 32;         // for each non-zero of a file, while it is parsed
    constexpr double kDriverBytes = 600 << 20;  // with its libraries; on the host, and on the GPU
    MemoryNeed need{
        .own_bytes = kProcessBytes + (most_calls_ + 3) * spec_.activation_bytes() + kernel_bytes(),
        .shared_bytes = (spec_.is_compressed() ? 0 : spec_.dense_weight_bytes()) +
                        (spec_.file ? kBytesToRead * static_cast<double>(spec_.file->nonzeros +
                                                                         spec_.weights.rows +
                                                                         spec_.weights.columns)
                                    : 0),
        .shared_key = weights_key(run_) + (spec_.is_compressed() ? " compressed" : "")};
    if (kernel_.api == kernels::Api::none) return need;
    const kernels::GpuFacts& device = survey().gpu.value();
    const double device_bytes = kDriverBytes + kernel_bytes() + 2 * spec_.activation_bytes() +
                                4 * static_cast<double>(device.cache_bytes);
    need.own_bytes += spec_.gpu.on_cpu ? device_bytes : kDriverBytes + kernel_bytes();
    need.gpu_share = spec_.gpu.on_cpu ? 0 : device_bytes / static_cast<double>(device.free_bytes);
    need.alone = device.exclusive;
    return need;
  }

  std::vector<DeviceFile> inspect() override {
    if (is_loaded()) return survey().files;
    kernel_.load({.isa = kernels::isa_named(spec_.isa).value_or(kernels::best_isa())});
    return {};
  }

  [[nodiscard]] std::optional<kernels::GpuFacts> gpu() const override {
    return spec_.gpu.on_cpu ? std::nullopt : survey().gpu;
  }

  std::vector<std::string> files_read() override {
    if (spec_.candidate) return {bench_.library_of(*spec_.candidate)};
    return is_loaded() ? std::vector{inspect().at(0).path} : std::vector<std::string>();
  }

  void tune(SharedInputs& inputs) override {
    if (kernel_.variants == nullptr || trials_) return;
    if (variants().size() == 1) return;
    caller_.hold(inputs);
    trials_ = caller_.choose_variant(variants());
  }

  void start(SharedInputs& inputs, Round& round) override {
    caller_.hold(inputs);
    const Loaded loaded = caller_.start_worker();
    vendors_files(loaded);
    const Prepared prepared = caller_.prepare();
    round.prepare_ns = prepared.prepare_ns;
    round.load_ns = loaded.load_ns + prepared.prepare_ns;

    // The first call takes the page faults, and is not among the turns.
    if (facts_) {
      round.first_call_ns = caller_.call_on_new_inputs({.calls = 1}).timed_ns;
      return;
    }
    round.first_call_ns = caller_.call_on_seeded_inputs().timed_ns;
    note_facts(loaded, prepared);
    if (kernel_.outside) probe_for_replay(caller_);
  }

  [[nodiscard]] double turn_s() const override {
    return std::max(caller_.call_wall_s() * calls_in(kTurnS),
                    quota_period_s_.value_or(0) * kQuotaPeriodsATurn);
  }

  void take_turn(std::int64_t start_ns, Round& round) override {
    if (quota_period_s_) {
      call_for(*quota_period_s_);
      round.turns.push_back(call_for(*quota_period_s_ * kQuotaPeriodsATurn));
    } else {
      round.turns.push_back(call_batch(kTurnS));
    }
    round.turns.back().start_ns = start_ns;
  }

  // Cold weights come from a ring of copies, which together are twice the size of the caches.
  std::optional<std::string> prepare_stretches() override {
    constexpr double kMostCopies = 2048;
    constexpr double kUnknownCachesBytes = 128 << 20;
    if (!spec_.cold) return std::nullopt;
    double cache_bytes = 0;
    for (const auto& [level, bytes] : bench_.machine.topology().cache_capacity(caller_.cpus())) {
      cache_bytes += static_cast<double>(bytes);
    }
    if (const auto device = gpu()) cache_bytes = static_cast<double>(device->cache_bytes);
    const double copies =
        std::ceil(2 * (cache_bytes > 0 ? cache_bytes : kUnknownCachesBytes) /
                  static_cast<double>(std::max<std::uint64_t>(facts_.value().weight_bytes, 1)));
    if (copies > kMostCopies ||
        (copies - 1) * kernel_bytes() > bench_.machine.available_memory_bytes() * 0.8) {
      return "it takes " + to_text(static_cast<std::int64_t>(copies)) +
             " copies of these weights to outgrow the caches, which is too many; use `cache: warm`";
    }
    caller_.make_copies(static_cast<std::size_t>(copies));
    return std::nullopt;
  }

  Stretch work_for(double seconds) override { return {caller_.spin(seconds)}; }

  void finish(Round& round) override { caller_.end_worker(round); }
  void release() override { caller_.release(); }
  [[nodiscard]] Facts facts() const override { return {caller_.cpus(), facts_.value()}; }

 private:
  [[nodiscard]] double kernel_bytes() const {
    const kernels::WeightRecipe& weights = spec_.weights;
    return memory_bytes(kernel_, weights.rows, weights.columns,
                        spec_.nonzeros() * sizeof(float) / spec_.dense_weight_bytes(), spec_.batch,
                        caller_.cpus().size());
  }

  [[nodiscard]] kernels::Variants variants() const {
    return kernel_.variants({.batch = spec_.batch, .threads = caller_.cpus().size()});
  }

  [[nodiscard]] bool is_loaded() const {
    return kernel_.vendor || kernel_.api != kernels::Api::none;
  }

  // It takes a worker, so the bench keeps it.
  [[nodiscard]] const Survey& survey() const {
    std::string key = std::string(kernel_.name) + " " + std::to_string(caller_.cpus().size()) +
                      " " + (spec_.gpu.on_cpu ? "cpu" : std::to_string(spec_.gpu.index));
    if (spec_.candidate)
      key += " " + bench_.library_of(*spec_.candidate) + " " + spec_.candidate->symbol;
    if (!bench_.surveys.contains(key)) {
      const Loaded loaded = Caller(run_, bench_, 1).start_worker();
      bench_.surveys[key] = {vendors_files(loaded), loaded.gpu};
    }
    return bench_.surveys[key];
  }

  // Throws if the library has changed. A candidate's is the host's file, and in the run's id.
  std::vector<DeviceFile> vendors_files(const Loaded& loaded) const {
    if (loaded.library.empty()) return {};
    const DeviceFile file =
        bench_.fingerprints.of_unchanging(std::string(kernel_.name), loaded.library);
    return {{file.path, file.sha256, loaded.code_path}};
  }

  [[nodiscard]] double calls_in(double seconds) const {
    return std::clamp(std::round(seconds / caller_.call_wall_s()), 1.0, most_calls_);
  }

  // As many calls as take about `seconds` and have slots.
  Turn call_batch(double seconds) {
    const auto calls = static_cast<std::size_t>(calls_in(seconds));
    // Others have had the caches and predictors since the last batch. Only a long cold call does
    // not care.
    const std::size_t warm_ups = spec_.cold && calls == 1 ? 0 : 1 + calls / 16;
    return {0, static_cast<std::int64_t>(calls),
            caller_.call_on_new_inputs({warm_ups, calls}).timed_ns};
  }

  // Batches for at least `seconds`.
  Turn call_for(double seconds) {
    Turn total;
    for (const auto start = Clock::now(); seconds_since(start) < seconds;) {
      const Turn batch = call_batch(seconds - seconds_since(start));
      total.calls += batch.calls;
      total.timed_ns += batch.timed_ns;
    }
    return total;
  }

  void note_facts(const Loaded& loaded, const Prepared& prepared) {
    const Checker& checker = caller_.checker();
    facts_ = {.code_path = loaded.code_path,
              .caveat = loaded.caveat.empty() ? std::nullopt : std::optional(loaded.caveat),
              .weight_format = prepared.formats.weights,
              .activation_format = prepared.formats.activations,
              .accumulator_format = prepared.formats.accumulator,
              .output_format = prepared.formats.output,
              .nonzeros = caller_.problem().nonzeros(),
              .stored_weights = prepared.stored_weights,
              .weight_bytes = prepared.weight_bytes,
              .tolerance = checker.tolerance(),
              .clock_read_ns = prepared.clock_read_ns,
              .output_sha256 = output_sha256(caller_.y(0)),
              .accuracy = checker.accuracy(caller_.x(0), caller_.y(0), spec_.weights.seed),
              .activation_bytes = prepared.activation_bytes,
              .trials = trials_,
              .splits = prepared.splits,
              .gpu = loaded.gpu,
              .output_bits = sampled_bits(caller_.y(0))};
    std::string variant = prepared.method;
    if (kernel_.variants != nullptr) {
      variant = kernels::pick_variant(variants(), {.variant = caller_.variant()}) +
                (variant.empty() ? "" : ": " + variant);
    }
    if (!variant.empty()) facts_->variant = variant;
    if (prepared.splits) facts_->emulator = caller_.check_with_emulator();
  }

  Bench& bench_;
  RunSpec run_;
  std::optional<double> quota_period_s_;
  double most_calls_;
  Caller caller_;
  const GemmSpec& spec_;
  const kernels::Kernel& kernel_;
  std::optional<std::vector<Trial>> trials_;
  std::optional<GemmFacts> facts_;
};

}  // namespace
}  // namespace gemm

std::unique_ptr<Runner> make_gemm_runner(const RunSpec& spec, Bench& bench) {
  return std::make_unique<gemm::GemmRunner>(spec, bench);
}

}  // namespace labbench::agent
