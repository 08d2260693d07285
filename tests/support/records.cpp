#include "tests/support/records.h"

#include <cmath>

#include "analysis/metrics.h"

namespace labbench::test {

Roof example_roof() {
  return {"roof", "heat", 100, {{"l1", 200, 100'000}, {"l2", 100, 1'000'000}, {"dram", 10}}};
}

Measurement measurement_of(const std::string& heat, const std::vector<double>& call_times_s,
                           double prepare_s) {
  Measurement measurement{.heat = heat, .stopped_by = StopCause::rounds, .roof = example_roof()};
  measurement.facts = {{0},
                       GemmFacts{.code_path = "avx2",
                                 .weight_format = "fp32",
                                 .nonzeros = 250'000,
                                 .stored_weights = 500'000,
                                 .weight_bytes = 2'000'000,
                                 .output_sha256 = std::string(64, 'a'),
                                 .accuracy = {100, 1, 1e-14, 1, 0}}};
  for (const double time_s : call_times_s) {
    measurement.rounds.push_back({.prepare_ns = std::llround(prepare_s * 1e9),
                                  .turns = {{0, 2, std::llround(time_s * 2e9)}}});
  }
  return measurement;
}

RunRecord record_of(const std::string& kernel, const std::vector<Measurement>& measurements) {
  RunRecord record{
      .spec = {.id = kernel, .device = "desk", .workload = "gemm"},
      .environment =
          Environment{.arch = "x86_64", .cpu_model = "Some CPU", .isa = "avx2", .os = "Linux"},
      .measurements = measurements};
  for (const auto& [name, value] : std::vector<Fields::Entry>{{"shape", "1000x500"},
                                                              {"batch", std::int64_t{10}},
                                                              {"sparsity", 0.5},
                                                              {"pattern", "random"},
                                                              {"cache", "cold"},
                                                              {"isa", "auto"},
                                                              {"seed", std::int64_t{1}},
                                                              {"kernel", kernel}}) {
    record.spec.parameters.set(name, value);
  }
  derive_metrics(record);
  return record;
}

}  // namespace labbench::test
