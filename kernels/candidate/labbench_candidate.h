/* How a shared library offers labbench a GEMM kernel. C99 or C++; there is nothing to link.
 *
 *     Y[m x n] = W[m x k] X[k x n], all row-major fp32
 *
 * Export one function of the type labbench_prepare_function. labbench times it, and then times and
 * checks calls of the plan's `run`. It may prepare several plans in one process, and never runs two
 * at once. It ends the process when it is done, so nothing has to be freed. */
#ifndef LABBENCH_CANDIDATE_H
#define LABBENCH_CANDIDATE_H

#include <stddef.h>
#include <stdint.h>

#define LABBENCH_CANDIDATE_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

typedef struct labbench_problem {
  size_t m, k, n;
  const float* weights;      /* read-only, and there for as long as the process is */
  size_t threads;            /* the most that may work at once, the calling thread included */
  const char* options;       /* from the sweep file; "" if it has none */
  size_t l1_bytes, l2_bytes; /* of data cache, for each thread */
  /* For a GPU kernel: the CUcontext, which is current, and a CUstream; or a cl_context and a
   * cl_command_queue. Otherwise NULL. */
  void* context;
  void* queue;
} labbench_problem;

/* It arrives zeroed. Only `version` and `run` must be set. */
typedef struct labbench_plan {
  uint32_t version; /* LABBENCH_CANDIDATE_VERSION */
  void* state;
  /* Overwrites all of y, leaves x as it is, and has finished when it returns. On a GPU it only puts
   * that work into the queue, and x and y are device addresses, or each a cl_mem. */
  void (*run)(void* state, const float* x, float* y);

  /* What a call multiplies and reads. Zero means m * k weights, of four bytes each. */
  uint64_t stored_weights;
  uint64_t stored_bytes; /* values, indices and scales */

  /* NULL means "fp32". The check allows the error of these formats, and no more. */
  const char* activation_format;  /* "tf32", "fp16", "bf16", "int8", "e4m3" or "e5m2" */
  const char* accumulator_format; /* those, or "int32" */
  const char* output_format;      /* likewise; rounded to nearest, and then widened into y */
  /* Any name, such as "int4-g32". All but fp32 need `stored_bytes` and `dequantize`. */
  const char* weight_format;
  /* Writes the m x k values that `run` really multiplies by. */
  void (*dequantize)(void* state, float* weights);
} labbench_plan;

/* Returns NULL, or why it cannot do this problem; the run is then `unsupported`. */
typedef const char* labbench_prepare_function(const labbench_problem* problem, labbench_plan* plan);

/* The name that is looked for unless the sweep file gives a `symbol`. */
__attribute__((visibility("default"))) labbench_prepare_function labbench_prepare;

#ifdef __cplusplus
}
#endif
#endif
