// Times the kernels alone: one process, calls back to back, no checks. For tuning and profiling.
// Names read KERNEL/MxK/BATCH/SPARSITY%/THREADS, with "prepare/" in front for preparation.

#include <benchmark/benchmark.h>

#include <set>
#include <string>
#include <thread>

#include "kernels/kernel.h"
#include "kernels/matrix/buffer.h"
#include "kernels/matrix/generate.h"

namespace labbench::kernels {
namespace {

struct Case {
  const Kernel* kernel;
  WeightRecipe recipe;
  Setup setup;
};

void measure(benchmark::State& state, const Case& test, bool preparation) {
  try {
    state.SetLabel(test.kernel->load(test.setup).code_path);
  } catch (const Unsupported& error) {
    return state.SkipWithError(error.what());
  }
  const Buffer<float> weights(test.recipe.rows * test.recipe.columns);
  generate_weights(test.recipe, weights.span());
  const MatrixView view{weights.data(), test.recipe.rows, test.recipe.columns};
  if (preparation) {
    while (state.KeepRunning()) benchmark::DoNotOptimize(test.kernel->prepare(view, test.setup));
    return;
  }
  const Buffer<float> x(view.columns * test.setup.batch);
  const Buffer<float> y(view.rows * test.setup.batch);
  generate_activations(test.recipe.seed, 0, x.span());
  const auto gemm = test.kernel->prepare(view, test.setup);
  gemm->run(x.data(), y.data());
  while (state.KeepRunning()) gemm->run(x.data(), y.data());

  const auto rate = [](std::uint64_t amount) {
    return benchmark::Counter(static_cast<double>(amount),
                              benchmark::Counter::kIsIterationInvariantRate);
  };
  state.counters["FLOP"] = rate(2 * gemm->footprint().stored_weights * test.setup.batch);
  state.counters["bytes"] = rate(gemm->footprint().weight_bytes + 4 * (x.size() + y.size()));
}

CacheSizes this_machines_caches() {
  CacheSizes sizes;
  for (const auto& cache : benchmark::CPUInfo::Get().caches) {
    if (cache.type == "Instruction") continue;
    if (cache.level == 1) sizes.l1_bytes = cache.size;
    if (cache.level == 2) sizes.l2_bytes = cache.size;
  }
  return sizes;
}

void register_case(const Case& test, int percent) {
  const std::string name = std::string(test.kernel->name) + "/" + std::to_string(test.recipe.rows) +
                           "x" + std::to_string(test.recipe.columns) + "/" +
                           std::to_string(test.setup.batch) + "/" + std::to_string(percent) + "%/" +
                           std::to_string(test.setup.threads);
  for (const bool preparation : {false, true}) {
    benchmark::RegisterBenchmark(((preparation ? "prepare/" : "") + name).c_str(), measure, test,
                                 preparation)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

void register_kernel(const Kernel& kernel) {
  using Shape = std::pair<std::size_t, std::size_t>;
  const std::set<std::size_t> thread_counts{1, std::thread::hardware_concurrency()};
  const auto percents = kernel.skips_zeros ? std::set{50, 70, 80, 87, 95, 98} : std::set{0};
  for (const Shape& shape : {Shape{256, 256}, {2048, 512}, {7168, 2048}, {14336, 4096}}) {
    for (const std::size_t batch : {1, 2, 4, 8, 16, 24, 32, 50, 64, 256, 512}) {
      for (const int percent : percents) {
        for (const std::size_t threads : thread_counts) {
          register_case({&kernel,
                         {shape.first, shape.second, percent / 100.0},
                         {.batch = batch, .threads = threads, .caches = this_machines_caches()}},
                        percent);
        }
      }
    }
  }
}

}  // namespace
}  // namespace labbench::kernels

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  for (const auto& kernel : labbench::kernels::kernel_table()) {
    // A call from the host would time a GPU's transfers.
    if (kernel.api == labbench::kernels::Api::none) labbench::kernels::register_kernel(kernel);
  }
  benchmark::RunSpecifiedBenchmarks();
}
