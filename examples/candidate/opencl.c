/* An OpenCL candidate, with a work item for each output.
 *   cc -O2 -shared -fPIC opencl.c -l:libOpenCL.so.1 -o libmine.so
 *   kernels: {mine: {library: libmine.so, api: opencl}} */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

#include "labbench_candidate.h"

static const char* source =
    "kernel void multiply(global const float* x, global float* y, global const float* w, ulong k) {"
    "  const size_t column = get_global_id(0), row = get_global_id(1), n = get_global_size(0);"
    "  float sum = 0;"
    "  for (size_t at = 0; at < k; ++at) sum += w[row * k + at] * x[at * n + column];"
    "  y[row * n + column] = sum;"
    "}";

typedef struct state {
  cl_command_queue queue;
  cl_kernel kernel;
  size_t items[2];
} state;

static void run(void* erased, const float* x, float* y) {
  const state* it = erased;
  clSetKernelArg(it->kernel, 0, sizeof(cl_mem), &x);
  clSetKernelArg(it->kernel, 1, sizeof(cl_mem), &y);
  clEnqueueNDRangeKernel(it->queue, it->kernel, 2, NULL, it->items, NULL, 0, NULL, NULL);
}

const char* labbench_prepare(const labbench_problem* problem, labbench_plan* plan) {
  cl_program program = clCreateProgramWithSource(problem->context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 0, NULL, "", NULL, NULL) != CL_SUCCESS) return "it does not compile";
  cl_mem weights =
      clCreateBuffer(problem->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                     problem->m * problem->k * sizeof(float), (void*)problem->weights, NULL);
  if (weights == NULL) return "W does not fit on the device";
  const cl_ulong k = problem->k;
  state* it = malloc(sizeof(state));
  *it =
      (state){problem->queue, clCreateKernel(program, "multiply", NULL), {problem->n, problem->m}};
  clSetKernelArg(it->kernel, 2, sizeof(cl_mem), &weights);
  clSetKernelArg(it->kernel, 3, sizeof k, &k);
  plan->version = LABBENCH_CANDIDATE_VERSION;
  plan->state = it;
  plan->run = run;
  return NULL;
}
