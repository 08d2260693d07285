#pragma once

#include <algorithm>
#include <vector>

#include "kernels/gpu/device.h"
#include "kernels/matrix/csr.h"

namespace labbench::kernels::gpu {

// Compressed sparse rows on a GPU, with 32-bit indices.
struct DeviceCsr {
  DeviceCsr(Device& device, const Csr& csr)
      : nonzeros(narrow(csr.nonzeros())),
        footprint{nonzeros, std::uint64_t{nonzeros} * 8 + csr.row_start.size() * 4},
        columns(device.copy_of(csr.columns.span().first(nonzeros))),
        values(device.copy_of(csr.values.span().first(nonzeros))) {
    const std::vector<std::uint32_t> starts(csr.row_start.begin(), csr.row_start.end());
    row_start = device.copy_of(std::span(starts));
  }

  std::uint32_t nonzeros;
  Footprint footprint;
  Memory columns;
  Memory values;
  Memory row_start;
};

}  // namespace labbench::kernels::gpu
