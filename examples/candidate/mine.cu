// A CUDA candidate, with a thread for each output.
//   nvcc -O3 -arch=native -shared -Xcompiler -fPIC mine.cu -o libmine.so
//   kernels: {mine: {library: libmine.so, api: cuda}}

#include "labbench_candidate.h"

struct State {
  labbench_problem problem;
  float* weights;
};

__global__ void multiply(const float* w, const float* x, float* y, size_t m, size_t k, size_t n) {
  const size_t output = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (output >= m * n) return;
  float sum = 0;
  for (size_t at = 0; at < k; ++at) sum += w[output / n * k + at] * x[at * n + output % n];
  y[output] = sum;
}

static void run(void* erased, const float* x, float* y) {
  const State& state = *static_cast<State*>(erased);
  const labbench_problem& p = state.problem;
  const auto stream = static_cast<cudaStream_t>(p.queue);
  multiply<<<(p.m * p.n + 255) / 256, 256, 0, stream>>>(state.weights, x, y, p.m, p.k, p.n);
}

const char* labbench_prepare(const labbench_problem* problem, labbench_plan* plan) {
  State* state = new State{*problem, nullptr};
  const size_t bytes = problem->m * problem->k * sizeof(float);
  if (cudaMalloc(&state->weights, bytes) != cudaSuccess) return "W does not fit on the GPU";
  cudaMemcpy(state->weights, problem->weights, bytes, cudaMemcpyHostToDevice);
  plan->version = LABBENCH_CANDIDATE_VERSION;
  plan->state = state;
  plan->run = run;
  return nullptr;
}
