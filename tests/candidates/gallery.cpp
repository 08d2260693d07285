#include "tests/candidates/gallery.h"

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <thread>
#include <vector>

namespace gallery {

void multiply_rows(const labbench_problem& problem, const float* x, float* y, std::size_t top,
                   std::size_t end) {
  const std::size_t batch = problem.n;
  for (std::size_t at = top * batch; at < end * batch; ++at) {
    const float* row = problem.weights + at / batch * problem.k;
    const float* column = x + at % batch;
    std::array<float, 8> sums{};
    std::size_t k = 0;
    for (; batch == 1 && k + sums.size() <= problem.k; k += sums.size()) {
      for (std::size_t lane = 0; lane < sums.size(); ++lane)
        sums[lane] += row[k + lane] * column[k + lane];
    }
    for (; k < problem.k; ++k) sums[k % sums.size()] += row[k] * column[k * batch];
    y[at] = sums[0] + sums[1] + sums[2] + sums[3] + (sums[4] + sums[5] + sums[6] + sums[7]);
  }
}

void multiply_on_threads(const labbench_problem& problem, const float* x, float* y,
                         std::size_t threads) {
  std::vector<std::jthread> helpers;
  for (std::size_t part = 0; part < threads; ++part) {
    helpers.emplace_back(multiply_rows, problem, x, y, problem.m * part / threads,
                         problem.m * (part + 1) / threads);
  }
}

void multiply_in_bf16(const labbench_problem& problem, const float* x, float* y) {
  std::vector<float> rounded(x, x + problem.k * problem.n);
  for (float& value : rounded)
    value = std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x8000) & 0xFFFF0000);
  multiply(problem, rounded.data(), y);
}

}  // namespace gallery

const char* labbench_prepare(const labbench_problem* problem, labbench_plan* plan) {
  using namespace gallery;
  const auto& kernels = cheats().contains(problem->options) ? cheats() : honest_kernels();
  if (!kernels.contains(problem->options)) return "the gallery has no such kernel";
  static auto& states = *new std::deque<State>;  // threads may outlive the process's statics
  State& state = states.emplace_back();
  plan->version = LABBENCH_CANDIDATE_VERSION;
  plan->state = &state;
  plan->run = [](void* erased, const float* x, float* y) {
    static_cast<State*>(erased)->run(x, y);
  };
  state.run = kernels.at(problem->options)(*problem, *plan);
  return nullptr;
}
