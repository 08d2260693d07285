#pragma once

#include "agent/workloads/gemm/caller.h"

namespace labbench::agent::gemm {

// Untimed calls that expose a kernel which remembers its answers. New inputs alone would not, as
// it computes those honestly. Throws a RunFailure.
void probe_for_replay(Caller& caller);

}  // namespace labbench::agent::gemm
