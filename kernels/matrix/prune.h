#pragma once

#include "kernels/matrix/csr.h"
#include "kernels/matrix/generate.h"

namespace labbench::kernels {

// Zeroes the pattern's units, the smallest in norm first, until the share `sparsity` of them is
// zero. Of equal ones the earlier stay. N:M keeps the largest of each group, whatever `sparsity`.
Csr prune_by_magnitude(Csr matrix, const Pattern& pattern, double sparsity);

}  // namespace labbench::kernels
