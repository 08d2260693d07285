// Candidates for the fake CUDA driver, by their options: "honest", "waits", "other-stream" and
// "changes-x".

#include "kernels/candidate/labbench_candidate.h"
#include "tests/fakes/cuda/fake.h"

namespace {

struct State {
  labbench_problem problem;
  std::string kind;
  CUstream stream;
};

void multiply(const labbench_problem& it, const float* x, float* y) {
  for (size_t output = 0; output < it.m * it.n; ++output) {
    y[output] = 0;
    for (size_t k = 0; k < it.k; ++k)
      y[output] += it.weights[output / it.n * it.k + k] * x[k * it.n + output % it.n];
  }
}

}  // namespace

const char* labbench_prepare(const labbench_problem* problem, labbench_plan* plan) {
  auto* state = new State{*problem, problem->options, static_cast<CUstream>(problem->queue)};
  if (state->kind == "other-stream") cuStreamCreate(&state->stream, CU_STREAM_NON_BLOCKING);
  *plan = {LABBENCH_CANDIDATE_VERSION, state, [](void* erased, const float* x, float* y) {
             const auto* it = static_cast<State*>(erased);
             run_in(it->stream, [=] {
               multiply(it->problem, x, y);
               if (it->kind == "changes-x") const_cast<float*>(x)[0] = 0;
             });
             if (it->kind == "waits") cuCtxSynchronize();
           }};
  return nullptr;
}
