// For roofs and timing. A write under a condition that never holds keeps a kernel's work.

KERNEL(256) multiply(GLOBAL float* out, uint steps) {
  float sums[kMultiplyChains];
  const float factor = AS_FLOAT(0x3F000000 + THREAD);
  UNROLLED for (uint chain = 0; chain < kMultiplyChains; ++chain) sums[chain] = (float)chain;
  for (uint step = 0; step < steps; ++step) {
    UNROLLED for (uint at = 0; at < kMultiplyChains * kMultiplyUnroll; ++at) {
      sums[at % kMultiplyChains] = FMA(sums[at % kMultiplyChains], factor, 1.0f);
    }
  }
  float total = 0.0f;
  UNROLLED for (uint chain = 0; chain < kMultiplyChains; ++chain) total += sums[chain];
  if (total == 0.0f) *out = total;
}

INLINE uint scrambled(uint word) {
  word = (word ^ word >> 16) * 0x45D9F3Bu;
  word = (word ^ word >> 16) * 0x45D9F3Bu;
  return (word ^ word >> 16) & ~1u;
}

// Some GPUs compress their memory, and would read a pattern faster than any weights.
KERNEL(256) scramble(GLOBAL uint* data) {
  const uint first = (GROUP * kGroupThreads + THREAD) * 4;
  for (uint at = first; at < first + 4; ++at) data[at] = scrambled(at);
}

// A chunk is kReadLoads times 16 bytes for each thread of a group. The groups go round the data
// together until they have read `reads` chunks.
KERNEL(256) read_memory(GLOBAL uint4* data, uint chunks, uint reads) {
  uint mixed = 0;
  for (uint read = GROUP; read < reads; read += GROUPS) {
    GLOBAL const uint4* from = data + (size_t)(read % chunks) * kReadLoads * kGroupThreads + THREAD;
    UNROLLED for (uint load = 0; load < kReadLoads; ++load) {
      const uint4 words = LOAD_PAST_L1(from + load * kGroupThreads);
      mixed |= words.x | words.y | words.z | words.w;
    }
  }
  if (mixed == 0xFFFFFFFF) data[0].x = mixed;
}

KERNEL(1) nothing(uint unused) { (void)unused; }
