// Dense weights in fp32 or E4M3, packed by dense_gemm.cpp. A kernel's name ends in the rows and
// columns of Y that one group computes. K is padded with zeros, which change no chain.

#define DENSE_PARAMETERS                                                                  \
  GLOBAL const uint4 *weights, GLOBAL const float *scales, GLOBAL const float *x,         \
      GLOBAL float *y, uint rows, uint depth, uint batch
#define DENSE_ARGUMENTS weights, scales, x, y, rows, depth, batch

INLINE float4 fp32_quad(uint4 words) {
  return FLOAT4(AS_FLOAT(words.x), AS_FLOAT(words.y), AS_FLOAT(words.z), AS_FLOAT(words.w));
}

INLINE uint word_of(uint4 words, uint index) {
  return index == 0 ? words.x : index == 1 ? words.y : index == 2 ? words.z : words.w;
}

// A thread owns a row. The chain allows no split of K, so there are only M threads to draw the
// memory's bandwidth, and each has the whole next stage in flight while it works on this one.
INLINE void skinny_gemm(DENSE_PARAMETERS, IN_SHARED float* x_stage, const uint kColumns,
                        const bool kFp8) {
  const uint kQuadsALoad = kFp8 ? 4 : 1;
  const uint kStageDepth = kSkinnyLoads * kQuadsALoad * 4;
  const uint kXLoads = kStageDepth * kColumns / kSliceRows;
  const uint column_groups = (batch + kColumns - 1) / kColumns;
  const uint panel = GROUP / column_groups;
  const uint left = GROUP % column_groups * kColumns;
  const uint stages = (depth + kStageDepth - 1) / kStageDepth;
  weights += (size_t)panel * stages * kSkinnyLoads * kSliceRows + THREAD;

  float sums[8];
  uint4 now[kSkinnyLoads];
  uint4 next[kSkinnyLoads];
  float next_x[64];
  UNROLLED for (uint column = 0; column < kColumns; ++column) sums[column] = 0.0f;
  for (uint stage = 0; stage <= stages; ++stage) {
    if (stage < stages) {
      UNROLLED for (uint load = 0; load < kXLoads; ++load) {
        const uint at = load * kSliceRows + THREAD;
        const uint k = stage * kStageDepth + at / kColumns;
        const uint column = left + at % kColumns;
        next_x[load] = k < depth && column < batch ? x[(size_t)k * batch + column] : 0.0f;
      }
      UNROLLED for (uint load = 0; load < kSkinnyLoads; ++load) {
        next[load] = weights[((size_t)stage * kSkinnyLoads + load) * kSliceRows];
      }
    }
    if (stage > 0) {
      UNROLLED for (uint quad = 0; quad < kSkinnyLoads * kQuadsALoad; ++quad) {
        const uint4 words = now[quad / kQuadsALoad];
        const float4 values = kFp8 ? e4m3_quad(word_of(words, quad % 4)) : fp32_quad(words);
        UNROLLED for (uint at = 0; at < 4 * kColumns; ++at) {
          sums[at % kColumns] = FMA(part_of(values, at / kColumns),
                                    x_stage[quad * 4 * kColumns + at], sums[at % kColumns]);
        }
      }
    }
    BARRIER();
    UNROLLED for (uint load = 0; load < kXLoads; ++load) {
      x_stage[load * kSliceRows + THREAD] = next_x[load];
    }
    UNROLLED for (uint load = 0; load < kSkinnyLoads; ++load) now[load] = next[load];
    BARRIER();
  }
  const uint row = panel * kSliceRows + THREAD;
  UNROLLED for (uint column = 0; column < kColumns; ++column) {
    if (row < rows && left + column < batch) {
      y[(size_t)row * batch + left + column] = kFp8 ? sums[column] * scales[row] : sums[column];
    }
  }
}

// This thread's share of one stage's tiles.
INLINE void fetch_tiles(GLOBAL const uint4* weights, GLOBAL const float* x, uint depth, uint batch,
                        uint first_stage, uint stage, uint left, uint4* next_w, float4* next_x,
                        const uint kDown, const uint kAcross, const bool kFp8) {
  UNROLLED for (uint load = 0; load < kDown; ++load) {
    const size_t quad = ((size_t)(first_stage + stage) * kDown + load) * kGroupThreads + THREAD;
    if (kFp8) {
      next_w[load].x = ((GLOBAL const uint*)weights)[quad];
    } else {
      next_w[load] = weights[quad];
    }
  }
  UNROLLED for (uint load = 0; load < kAcross; ++load) {
    const uint at = load * kGroupThreads + THREAD;
    next_x[load] = load_quad(x, depth, batch, stage * kTileDepth + at / (16 * kAcross),
                             left + at % (16 * kAcross) * 4);
  }
}

// 16 by 16 threads, each with kDown by kAcross blocks of 4 by 4 sums, which lie 64 apart. One half
// of each shared tile is filled while the other is read.
INLINE void tile_gemm(DENSE_PARAMETERS, IN_SHARED float4* w_tile, IN_SHARED float4* x_tile,
                      const uint kDown, const uint kAcross, const bool kFp8) {
  const uint column_groups = (batch + 64 * kAcross - 1) / (64 * kAcross);
  const uint panel = GROUP / column_groups;
  const uint left = GROUP % column_groups * 64 * kAcross;
  const uint stages = (depth + kTileDepth - 1) / kTileDepth;
  // A warp is 4 by 8 threads, so that its reads of both tiles meet no bank conflict.
  const uint down = THREAD / 64 * 4 + THREAD % 32 / 8;
  const uint across = THREAD / 32 % 2 * 8 + THREAD % 8;

  float4 sums[8][2];
  uint4 next_w[2];
  float4 next_x[2];
  UNROLLED for (uint at = 0; at < 4 * kDown * kAcross; ++at) {
    sums[at / kAcross][at % kAcross] = zero_quad();
  }
  fetch_tiles(weights, x, depth, batch, panel * stages, 0, left, next_w, next_x, kDown, kAcross, kFp8);
  for (uint stage = 0; stage < stages; ++stage) {
    IN_SHARED float4* w_now = w_tile + stage % 2 * kDown * kGroupThreads;
    IN_SHARED float4* x_now = x_tile + stage % 2 * kAcross * kGroupThreads;
    UNROLLED for (uint load = 0; load < kDown; ++load) {
      w_now[load * kGroupThreads + THREAD] =
          kFp8 ? e4m3_quad(next_w[load].x) : fp32_quad(next_w[load]);
    }
    UNROLLED for (uint load = 0; load < kAcross; ++load) {
      x_now[load * kGroupThreads + THREAD] = next_x[load];
    }
    BARRIER();
    fetch_tiles(weights, x, depth, batch, panel * stages, stage + 1 < stages ? stage + 1 : stage, left,
                next_w, next_x, kDown, kAcross, kFp8);
    UNROLLED for (uint k = 0; k < kTileDepth; ++k) {
      UNROLLED for (uint row = 0; row < 4 * kDown; ++row) {
        const float weight = part_of(w_now[(k * kDown + row / 4) * 16 + down], row % 4);
        UNROLLED for (uint at = 0; at < kAcross; ++at) {
          sums[row][at] = fused_quad(weight, x_now[(k * kAcross + at) * 16 + across], sums[row][at]);
        }
      }
    }
  }
  UNROLLED for (uint own = 0; own < 4 * kDown; ++own) {
    const uint row = (panel * kDown + own / 4) * 64 + down * 4 + own % 4;
    const float scale = kFp8 && row < rows ? scales[row] : 1.0f;
    UNROLLED for (uint at = 0; at < kAcross; ++at) {
      const float4 sum = sums[own][at];
      store_quad(FLOAT4(sum.x * scale, sum.y * scale, sum.z * scale, sum.w * scale), y, rows, batch,
                 row, left + at * 64 + across * 4);
    }
  }
}

#define SKINNY_KERNEL(name, columns, fp8)                                \
  KERNEL(32) name(DENSE_PARAMETERS) {                                    \
    SHARED float4 x_stage[kSkinnyLoads * (fp8 ? 4 : 1) * columns];       \
    skinny_gemm(DENSE_ARGUMENTS, (IN_SHARED float*)x_stage, columns, fp8); \
  }

#define TILE_KERNEL(name, down, across, fp8)                        \
  KERNEL(256) name(DENSE_PARAMETERS) {                              \
    SHARED float4 w_tile[2 * down * kGroupThreads];                 \
    SHARED float4 x_tile[2 * across * kGroupThreads];               \
    tile_gemm(DENSE_ARGUMENTS, w_tile, x_tile, down, across, fp8);  \
  }

SKINNY_KERNEL(fp32_32x1, 1, false)
SKINNY_KERNEL(fp32_32x4, 4, false)
SKINNY_KERNEL(fp32_32x8, 8, false)
TILE_KERNEL(fp32_64x64, 1, 1, false)
TILE_KERNEL(fp32_128x64, 2, 1, false)
TILE_KERNEL(fp32_128x128, 2, 2, false)
SKINNY_KERNEL(e4m3_32x1, 1, true)
SKINNY_KERNEL(e4m3_32x4, 4, true)
SKINNY_KERNEL(e4m3_32x8, 8, true)
TILE_KERNEL(e4m3_64x64, 1, 1, true)
TILE_KERNEL(e4m3_128x64, 2, 1, true)
TILE_KERNEL(e4m3_128x128, 2, 2, true)
