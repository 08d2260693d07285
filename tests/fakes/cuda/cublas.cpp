// A libcublas that enforces the library's rules for FP8. Of its three algorithms only the second is
// quick, and that one splits K in two. FAKE_CUDA can be "other-bits", which leaves the split out,
// or "quick-default", which makes cublasGemmEx the quick one.

#include <cublasLt.h>
#include <cublas_v2.h>

#include <chrono>
#include <cstring>
#include <map>
#include <thread>
#include <vector>

#include "kernels/tensor_core/fp8_gemm.h"
#include "tests/fakes/cuda/fake.h"

struct cublasContext {
  cudaStream_t stream;
};

namespace {

using namespace labbench::kernels::tensor_core;

struct Operation {
  std::map<int, std::uint64_t> settings;
  cublasComputeType_t compute;

  [[nodiscard]] std::uint64_t get(int which) const {
    return settings.contains(which) ? settings.at(which) : 0;
  }
};

struct Layout {
  cudaDataType type;
  std::size_t rows;
  std::size_t columns;
  std::size_t stride;
};

template <class T, class Handle>
T& behind(Handle handle) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return *reinterpret_cast<T*>(handle);
}

template <class Handle, class T>
cublasStatus_t make(Handle* handle, T value) {
  *handle = reinterpret_cast<Handle>(new T(std::move(value)));
  return CUBLAS_STATUS_SUCCESS;
}

template <class T, class Handle>
cublasStatus_t destroy(Handle handle) {
  delete reinterpret_cast<T*>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

struct Matrix {
  const void* data;
  cudaDataType type;
  std::size_t stride;
  bool transposed;

  [[nodiscard]] float at(std::size_t row, std::size_t column) const {
    const std::size_t index = transposed ? row * stride + column : column * stride + row;
    return type == CUDA_R_32F ? static_cast<const float*>(data)[index]
                              : decode(labbench::kernels::Format::bf16,
                                       static_cast<const std::uint16_t*>(data)[index]);
  }
};

void multiply(Matrix a, Matrix b, void* d, Layout shape, std::size_t depth) {
  for (std::size_t n = 0; n < shape.columns; ++n) {
    for (std::size_t m = 0; m < shape.rows; ++m) {
      float sum = 0;
      for (std::size_t k = depth; k-- > 0;) sum += a.at(m, k) * b.at(k, n);
      static_cast<float*>(d)[n * shape.stride + m] = sum;
    }
  }
}

// As the Hopper GPU that the fake driver lists first.
void multiply_fp8(const Operation& operation, Fp8Matrix a, Fp8Matrix b, void* d,
                  std::size_t splits) {
  const auto scale = [&](int which) {
    return behind<const float>(operation.get(which));
  };  // NOLINT(performance-no-int-to-ptr)
  const bool fast = operation.get(CUBLASLT_MATMUL_DESC_FAST_ACCUM) != 0;
  const auto bytes = fp8_gemm(
      kH100Pcie,
      {b,
       a,
       {fast ? Accumulation::fast : Accumulation::promoted, fake_is("other-bits") ? 1 : splits},
       {scale(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER), scale(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER)}});
  std::memcpy(d, bytes.data(), bytes.size());
}

void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }

}  // namespace

size_t cublasLtGetVersion() { return 130102; }
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return make(handle, 0); }
cublasStatus_t cublasCreate(cublasHandle_t* handle) { return make(handle, cublasContext{}); }
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return handle->stream = stream, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetWorkspace(cublasHandle_t /*handle*/, void* /*workspace*/,
                                  size_t /*bytes*/) {
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation,
                                        cublasComputeType_t compute, cudaDataType /*scales*/) {
  return make(operation, Operation{{}, compute});
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return destroy<Operation>(operation);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t which,
                                              const void* value, size_t bytes) {
  const bool is_pointer = which == CUBLASLT_MATMUL_DESC_A_SCALE_POINTER ||
                          which == CUBLASLT_MATMUL_DESC_B_SCALE_POINTER;
  if (bytes != (is_pointer ? 8 : which == CUBLASLT_MATMUL_DESC_FAST_ACCUM ? 1 : 4))
    return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&behind<Operation>(operation).settings[which], value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t stride) {
  return make(layout, Layout{type, rows, columns, static_cast<std::size_t>(stride)});
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return destroy<Layout>(layout);
}
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return make(preference, 0);
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy<int>(preference);
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t /*preference*/,
                                                    cublasLtMatmulPreferenceAttributes_t /*which*/,
                                                    const void* /*value*/, size_t bytes) {
  return bytes == 8 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
    cublasLtMatrixLayout_t /*b*/, cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t d,
    cublasLtMatmulPreference_t /*preference*/, int wanted, cublasLtMatmulHeuristicResult_t* results,
    int* found) {
  const Operation& it = behind<Operation>(operation);
  if (behind<Layout>(a).type == CUDA_R_8F_E4M3) {
    if (it.get(CUBLASLT_MATMUL_DESC_TRANSA) != CUBLAS_OP_T ||
        it.get(CUBLASLT_MATMUL_DESC_TRANSB) != CUBLAS_OP_N)
      return CUBLAS_STATUS_NOT_SUPPORTED;
    if (behind<Layout>(a).stride % 16 != 0 || behind<Layout>(d).stride % 16 != 0)
      return CUBLAS_STATUS_INVALID_VALUE;
  }
  for (*found = 0; *found < std::min(wanted, 3); ++*found)
    results[*found] = {{{static_cast<uint64_t>(*found)}}};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                    cublasLtMatmulAlgoConfigAttributes_t which,
                                                    void* value, size_t bytes, size_t* written) {
  const bool splits = algorithm->data[0] == 1;
  const uint32_t setting = which == CUBLASLT_ALGO_CONFIG_ID ? 60 + algorithm->data[0]
                           : which == CUBLASLT_ALGO_CONFIG_SPLITK_NUM && splits ? 2
                                                                                : 0;
  std::memcpy(value, &setting, *written = bytes);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation,
                              const void* /*alpha*/, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* /*beta*/,
                              const void* /*c*/, cublasLtMatrixLayout_t /*c_layout*/, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* /*workspace*/,
                              size_t /*bytes*/, cudaStream_t stream) {
  run_in(stream, [=, it = behind<Operation>(operation), left = behind<Layout>(a_layout),
                  right = behind<Layout>(b_layout), shape = behind<Layout>(d_layout),
                  rank = algorithm->data[0]] {
    if (rank != 1 || fake_is("quick-default")) dawdle();
    if (left.type == CUDA_R_8F_E4M3) {
      return multiply_fp8(
          it, {Encoding::e4m3, static_cast<const std::uint8_t*>(a), left.columns, left.rows},
          {Encoding::e4m3, static_cast<const std::uint8_t*>(b), right.columns, right.rows}, d,
          rank == 1 ? 2 : 1);
    }
    const bool transposes_a = it.get(CUBLASLT_MATMUL_DESC_TRANSA) == CUBLAS_OP_T;
    multiply({a, left.type, left.stride, transposes_a},
             {b, right.type, right.stride, it.get(CUBLASLT_MATMUL_DESC_TRANSB) == CUBLAS_OP_T}, d,
             shape, transposes_a ? left.rows : left.columns);
  });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_operation,
                            cublasOperation_t b_operation, int m, int n, int k,
                            const void* /*alpha*/, const void* a, cudaDataType a_type, int a_stride,
                            const void* b, cudaDataType b_type, int b_stride, const void* /*beta*/,
                            void* d, cudaDataType d_type, int d_stride,
                            cublasComputeType_t /*compute*/, cublasGemmAlgo_t /*algorithm*/) {
  const auto size = [](int value) { return static_cast<std::size_t>(value); };
  run_in(handle->stream, [=] {
    if (!fake_is("quick-default")) dawdle();
    multiply({a, a_type, size(a_stride), a_operation == CUBLAS_OP_T},
             {b, b_type, size(b_stride), b_operation == CUBLAS_OP_T}, d,
             {d_type, size(m), size(n), size(d_stride)}, size(k));
  });
  return CUBLAS_STATUS_SUCCESS;
}
