// Sparse weights, packed by sparse_gemm.cpp. An entry is a weight's bits, and where its X lies.

// A thread for each output.
KERNEL(256) csr(GLOBAL const uint* row_start, GLOBAL const uint* columns, GLOBAL const float* values,
                GLOBAL const float* x, GLOBAL float* y, uint rows, uint batch) {
  const size_t output = (size_t)GROUP * kGroupThreads + THREAD;
  const size_t row = output / batch;
  if (row >= rows) return;
  x += output % batch;
  float sum = 0.0f;
  for (uint at = row_start[row], end = row_start[row + 1]; at < end; ++at) {
    sum = FMA(values[at], x[(size_t)columns[at] * batch], sum);
  }
  y[output] = sum;
}

// For small batches. The rows of a slice are interleaved and filled up with zeros, so that the
// reads of a warp are contiguous.
KERNEL(32) sliced(GLOBAL const uint* slice_start, GLOBAL const uint2* entries, GLOBAL const float* x,
                  GLOBAL float* y, uint rows, uint batch) {
  const uint slice = GROUP / batch;
  const uint column = GROUP % batch;
  const uint first = slice_start[slice];
  const uint end = slice_start[slice + 1];
  float sum = 0.0f;
  uint2 now[kSlicedLoads];
  uint2 next[kSlicedLoads];
  for (uint stage = first; stage <= end; ++stage) {
    if (stage < end) {
      UNROLLED for (uint load = 0; load < kSlicedLoads; ++load) {
        next[load] = entries[((size_t)stage * kSlicedLoads + load) * kSliceRows + THREAD];
      }
    }
    if (stage > first) {
      UNROLLED for (uint load = 0; load < kSlicedLoads; ++load) {
        sum = FMA(AS_FLOAT(now[load].x), x[(size_t)now[load].y * batch + column], sum);
      }
    }
    UNROLLED for (uint load = 0; load < kSlicedLoads; ++load) now[load] = next[load];
  }
  const uint row = slice * kSliceRows + THREAD;
  if (row < rows) y[(size_t)row * batch + column] = sum;
}

#define BLOCK_PARAMETERS                                                                       \
  GLOBAL const uint *panel_start, GLOBAL const uint2 *blocks, GLOBAL const ushort *row_start,  \
      GLOBAL const uint2 *entries, GLOBAL const float *x, GLOBAL float *y, uint rows,          \
      uint depth, uint batch

// A group takes a panel of kRows rows through its blocks, each of which is a first k and a first
// entry. The block and its strip of X are staged in shared memory, so a multiply-add costs no
// global read, and the sums stay in registers from the first block to the last.
INLINE void block_gemm(BLOCK_PARAMETERS, IN_SHARED float4* strip, IN_SHARED uint2* staged,
                       IN_SHARED ushort* bounds, const uint kRows, const uint kColumns) {
  const uint kLanes = kColumns / 4;
  const uint kTeams = kGroupThreads / kLanes;
  const uint column_groups = (batch + kColumns - 1) / kColumns;
  const uint panel = GROUP / column_groups;
  const uint column = GROUP % column_groups * kColumns + THREAD % kLanes * 4;
  const uint team = THREAD / kLanes;

  float4 sums[16];
  UNROLLED for (uint own = 0; own < kRows / kTeams; ++own) sums[own] = zero_quad();
  for (uint at = panel_start[panel], end = panel_start[panel + 1]; at < end; ++at) {
    const uint2 block = blocks[at];
    const uint count = blocks[at + 1].y - block.y;
    UNROLLED for (uint load = 0; load < STRIP_FLOATS / 4 / kGroupThreads; ++load) {
      strip[load * kGroupThreads + THREAD] =
          load_quad(x, depth, batch, block.x + load * kTeams + team, column);
    }
    UNROLLED for (uint load = 0; load < kBlockEntries / kGroupThreads; ++load) {
      const uint entry = load * kGroupThreads + THREAD;
      if (entry < count) staged[entry] = entries[(size_t)block.y + entry];
    }
    if (THREAD <= kRows) bounds[THREAD] = row_start[(size_t)at * (kRows + 1) + THREAD];
    BARRIER();
    UNROLLED for (uint own = 0; own < kRows / kTeams; ++own) {
      const uint row = own * kTeams + team;
      for (uint next = bounds[row], last = bounds[row + 1]; next < last; ++next) {
        const uint2 entry = staged[next];
        sums[own] = fused_quad(AS_FLOAT(entry.x), strip[entry.y + THREAD % kLanes], sums[own]);
      }
    }
    BARRIER();
  }
  UNROLLED for (uint own = 0; own < kRows / kTeams; ++own) {
    store_quad(sums[own], y, rows, batch, panel * kRows + own * kTeams + team, column);
  }
}

#define BLOCK_KERNEL(name, panel_rows, columns)                                              \
  KERNEL(256) name(BLOCK_PARAMETERS) {                                                       \
    SHARED float4 strip[STRIP_FLOATS / 4];                                                   \
    SHARED uint2 staged[kBlockEntries];                                                      \
    SHARED ushort bounds[panel_rows + 1];                                                    \
    block_gemm(panel_start, blocks, row_start, entries, x, y, rows, depth, batch, strip,     \
               staged, bounds, panel_rows, columns);                                         \
  }

BLOCK_KERNEL(sparse_32x32, 32, 32)
BLOCK_KERNEL(sparse_32x64, 32, 64)
BLOCK_KERNEL(sparse_64x64, 64, 64)
BLOCK_KERNEL(sparse_128x64, 128, 64)
BLOCK_KERNEL(sparse_64x128, 64, 128)
BLOCK_KERNEL(sparse_128x128, 128, 128)
