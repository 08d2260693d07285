// What CUDA and OpenCL C spell differently. The other files of this folder use only these words.
//
// OpenCL C has no templates, so a body takes its sizes as arguments named like constants, and is
// always inlined into kernels that pass literals. Grids and groups have one dimension.

#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local
#define IN_SHARED __local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD ((uint)get_local_id(0))
#define GROUP ((uint)get_group_id(0))
#define GROUPS ((uint)get_num_groups(0))
#define FMA fma
#define FLOAT4(x, y, z, w) ((float4)(x, y, z, w))
#define AS_FLOAT as_float
#define LOAD_PAST_L1(address) (*(address))
#define STRIP_FLOATS kOpenClStripFloats

#else

typedef unsigned int uint;
typedef unsigned short ushort;
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads, 2)
#define INLINE static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define IN_SHARED
#define BARRIER() __syncthreads()
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define GROUPS gridDim.x
#define FMA fmaf
#define FLOAT4 make_float4
#define AS_FLOAT __uint_as_float
#define LOAD_PAST_L1 __ldcg
#define STRIP_FLOATS kCudaStripFloats

#endif

// Unrolling keeps arrays in a GPU's registers. On a CPU it only makes the compiler slow.
#ifdef ON_CPU
#define UNROLLED
#else
#define UNROLLED _Pragma("unroll")
#endif

INLINE float4 zero_quad(void) { return FLOAT4(0.0f, 0.0f, 0.0f, 0.0f); }

INLINE float4 fused_quad(float weight, float4 x, float4 sum) {
  return FLOAT4(FMA(weight, x.x, sum.x), FMA(weight, x.y, sum.y), FMA(weight, x.z, sum.z),
                FMA(weight, x.w, sum.w));
}

INLINE float part_of(float4 quad, uint index) {
  return index == 0 ? quad.x : index == 1 ? quad.y : index == 2 ? quad.z : quad.w;
}

// Four neighbours of a row-major matrix, and zeros outside it. `column` is a multiple of four.
INLINE float4 load_quad(GLOBAL const float* matrix, uint rows, uint columns, uint row,
                        uint column) {
  if (row >= rows || column >= columns) return zero_quad();
  GLOBAL const float* at = matrix + (size_t)row * columns + column;
  if (columns % 4 == 0) return *(GLOBAL const float4*)at;
  return FLOAT4(at[0], column + 1 < columns ? at[1] : 0.0f, column + 2 < columns ? at[2] : 0.0f,
                column + 3 < columns ? at[3] : 0.0f);
}

INLINE void store_quad(float4 quad, GLOBAL float* matrix, uint rows, uint columns, uint row,
                       uint column) {
  if (row >= rows || column >= columns) return;
  GLOBAL float* at = matrix + (size_t)row * columns + column;
  if (columns % 4 == 0) {
    *(GLOBAL float4*)at = quad;
    return;
  }
  at[0] = quad.x;
  if (column + 1 < columns) at[1] = quad.y;
  if (column + 2 < columns) at[2] = quad.z;
  if (column + 3 < columns) at[3] = quad.w;
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890

// The values of four E4M3 codes, the lowest byte first.
INLINE float4 e4m3_quad(uint codes) {
  float4 values;
  asm("{ .reg .b16 low, high, a, b, c, d; .reg .b32 first, second;\n"
      "  mov.b32 {low, high}, %4;\n"
      "  cvt.rn.f16x2.e4m3x2 first, low; cvt.rn.f16x2.e4m3x2 second, high;\n"
      "  mov.b32 {a, b}, first; mov.b32 {c, d}, second;\n"
      "  cvt.f32.f16 %0, a; cvt.f32.f16 %1, b; cvt.f32.f16 %2, c; cvt.f32.f16 %3, d; }"
      : "=f"(values.x), "=f"(values.y), "=f"(values.z), "=f"(values.w)
      : "r"(codes));
  return values;
}

#else

// It never makes a subnormal fp32 number, which an OpenCL device may flush to zero.
INLINE float e4m3_value(uint code) {
  const uint sign = (code & 0x80) << 24;
  const float as_normal = AS_FLOAT(sign | (((code & 0x7F) << 20) + (120u << 23)));
  return (code & 0x78) != 0 ? as_normal : FMA(as_normal, 2.0f, -AS_FLOAT(sign | (121u << 23)));
}

INLINE float4 e4m3_quad(uint codes) {
  return FLOAT4(e4m3_value(codes), e4m3_value(codes >> 8), e4m3_value(codes >> 16),
                e4m3_value(codes >> 24));
}

#endif
