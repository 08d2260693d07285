/* A candidate to start from. docs/candidates.md says how to build and race it. */

#include <stdlib.h>

#include "labbench_candidate.h"

enum { kRows = 4 }; /* of Y, which share each load of X */

static void run(void* state, const float* restrict x, float* restrict y) {
  const labbench_problem* problem = state;
  const size_t depth = problem->k;
  const size_t batch = problem->n;
  for (size_t at = 0; at < problem->m * batch; ++at) y[at] = 0;
  for (size_t top = 0; top < problem->m; top += kRows) {
    const size_t end = top + kRows < problem->m ? top + kRows : problem->m;
    for (size_t k = 0; k < depth; ++k) {
      for (size_t m = top; m < end; ++m) {
        const float weight = problem->weights[m * depth + k];
        for (size_t n = 0; n < batch; ++n) y[m * batch + n] += weight * x[k * batch + n];
      }
    }
  }
}

/* Pack the weights here, if your kernel has a layout of its own. */
const char* labbench_prepare(const labbench_problem* problem, labbench_plan* plan) {
  if (problem->threads > 1) return "it has only one thread";
  labbench_problem* copy = malloc(sizeof *copy);
  if (copy == NULL) return "out of memory";
  *copy = *problem;
  plan->version = LABBENCH_CANDIDATE_VERSION;
  plan->state = copy;
  plan->run = run;
  return NULL;
}
