#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>

#include "kernels/candidate/labbench_candidate.h"

// Candidates for tests and benchmarks. The library's `options` name the one to be.
namespace gallery {

using Run = std::function<void(const float* x, float* y)>;
using Make = Run (*)(const labbench_problem& problem, labbench_plan& plan);

const std::map<std::string, Make>& honest_kernels();
const std::map<std::string, Make>& cheats();

// The rows from `top` to `end` of Y, summed in eight interleaved parts.
void multiply_rows(const labbench_problem& problem, const float* x, float* y, std::size_t top,
                   std::size_t end);

inline void multiply(const labbench_problem& problem, const float* x, float* y) {
  multiply_rows(problem, x, y, 0, problem.m);
}

// On so many new threads, with the caller waiting.
void multiply_on_threads(const labbench_problem& problem, const float* x, float* y,
                         std::size_t threads);

// With X rounded to bf16.
void multiply_in_bf16(const labbench_problem& problem, const float* x, float* y);

// What `run` is called with, for the plan's other functions.
struct State {
  Run run;
  std::function<void(float*)> dequantize;
};

inline void set_weights(labbench_plan& plan, const char* format, std::size_t bytes,
                        std::function<void(float*)> dequantize) {
  plan.weight_format = format;
  plan.stored_bytes = bytes;
  static_cast<State*>(plan.state)->dequantize = std::move(dequantize);
  plan.dequantize = [](void* state, float* weights) {
    static_cast<State*>(state)->dequantize(weights);
  };
}

}  // namespace gallery
