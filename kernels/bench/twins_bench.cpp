// `dense` twice, as a user of Google Benchmark would time two kernels, for
// scripts/benchmark-verdicts.
//   labbench-twins-bench M K warm|cold [OPTION OF GOOGLE BENCHMARK]...
// Prints the p-value of the U test that Google Benchmark's compare.py makes, and the ratio of
// means.

#include <benchmark/benchmark.h>
#include <boost/math/distributions/normal.hpp>

#include <cmath>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "kernels/kernel.h"
#include "kernels/matrix/buffer.h"
#include "kernels/matrix/generate.h"

namespace labbench::kernels {
namespace {

// It has no way to flush, so cold weights come from a ring of copies, twice the size of the caches.
std::vector<std::unique_ptr<Gemm>> make_ring(MatrixView weights, bool cold) {
  std::size_t bytes = 0;
  for (const auto& cache : benchmark::CPUInfo::Get().caches) bytes += cold ? 2 * cache.size : 0;
  std::vector<std::unique_ptr<Gemm>> ring(1 +
                                          bytes / (weights.rows * weights.columns * sizeof(float)));
  for (auto& gemm : ring) gemm = find_kernel("dense")->prepare(weights, {});
  return ring;
}

struct Times : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration)
        by_name[run.run_name.function_name].push_back(run.GetAdjustedRealTime());
    }
  }
  std::map<std::string, std::vector<double>> by_name;
};

// Two-sided, by the normal approximation with its continuity correction, as SciPy's is at this
// size.
double u_test(const std::vector<double>& one, const std::vector<double>& other) {
  double u = 0;
  for (const double a : one) {
    for (const double b : other) u += a < b ? 1 : 0;
  }
  const auto pairs = static_cast<double>(one.size() * other.size());
  const double deviation =
      std::sqrt(pairs * static_cast<double>(one.size() + other.size() + 1) / 12);
  return 2 * cdf(boost::math::normal(), -std::max(std::abs(u - pairs / 2) - 0.5, 0.0) / deviation);
}

void compare_twins(const WeightRecipe& recipe, bool cold) {
  const Buffer<float> weights(recipe.rows * recipe.columns);
  const Buffer<float> x(recipe.columns);
  const Buffer<float> y(recipe.rows);
  generate_weights(recipe, weights.span());
  generate_activations(1, 0, x.span());
  std::map<std::string, std::vector<std::unique_ptr<Gemm>>> rings;
  for (const char* name : {"dense", "twin"}) {
    const auto& ring = rings[name] = make_ring({weights.data(), recipe.rows, recipe.columns}, cold);
    benchmark::RegisterBenchmark(name, [&](benchmark::State& state) {
      for (std::size_t call = 0; state.KeepRunning(); ++call)
        ring[call % ring.size()]->run(x.data(), y.data());
    })->UseRealTime();
  }
  Times times;
  benchmark::RunSpecifiedBenchmarks(&times);
  std::map<std::string, double> sums;
  for (const auto& [name, values] : times.by_name) {
    for (const double value : values) sums[name] += value;
  }
  std::printf("%g %g\n", u_test(times.by_name["dense"], times.by_name["twin"]),
              sums["dense"] / sums["twin"]);
}

}  // namespace
}  // namespace labbench::kernels

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 4) return 2;
  labbench::kernels::compare_twins({std::stoul(argv[1]), std::stoul(argv[2])},
                                   std::string(argv[3]) == "cold");
}
