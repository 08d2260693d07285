// A libcusparse whose SpMM refuses CSR_ALG2 and is slow with CSR_ALG1. It insists on preprocessing.

#include <cusparse.h>

#include <chrono>
#include <thread>

#include "tests/fakes/cuda/fake.h"

struct cusparseContext {
  cudaStream_t stream;
};
struct cusparseSpMatDescr {
  int64_t rows;
  const int* starts;
  const int* columns;
  const float* values;
};
struct cusparseDnMatDescr {
  int64_t columns;
  void* values;
};
struct cusparseDnVecDescr {
  void* values;
};

namespace {

constexpr cusparseStatus_t kSuccess = CUSPARSE_STATUS_SUCCESS;

cusparseStatus_t multiply(cusparseHandle_t handle, cusparseSpMatDescr a, const void* x, void* y,
                          int64_t batch, bool is_slow) {
  run_in(handle->stream, [=] {
    if (is_slow) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    for (int64_t output = 0; output < a.rows * batch; ++output) {
      float sum = 0;
      for (int at = a.starts[output / batch]; at < a.starts[output / batch + 1]; ++at) {
        sum += a.values[at] * static_cast<const float*>(x)[a.columns[at] * batch + output % batch];
      }
      static_cast<float*>(y)[output] = sum;
    }
  });
  return kSuccess;
}

}  // namespace

cusparseStatus_t cusparseGetProperty(libraryPropertyType part, int* value) {
  return *value = part == MAJOR_VERSION ? 12 : 6, kSuccess;
}
cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  return *handle = new cusparseContext, kSuccess;
}
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) { return delete handle, kSuccess; }
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  return handle->stream = stream, kSuccess;
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t /*columns*/,
                                   int64_t /*nonzeros*/, void* starts, void* columns, void* values,
                                   cusparseIndexType_t /*start_type*/,
                                   cusparseIndexType_t /*column_type*/,
                                   cusparseIndexBase_t /*base*/, cudaDataType /*type*/) {
  *matrix = new cusparseSpMatDescr{rows, static_cast<int*>(starts), static_cast<int*>(columns),
                                   static_cast<float*>(values)};
  return kSuccess;
}
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  return delete matrix, kSuccess;
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t /*rows*/,
                                     int64_t columns, int64_t stride, void* values,
                                     cudaDataType /*type*/, cusparseOrder_t order) {
  *matrix = new cusparseDnMatDescr{columns, values};
  return order == CUSPARSE_ORDER_ROW && stride == columns ? kSuccess
                                                          : CUSPARSE_STATUS_INVALID_VALUE;
}
cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix) {
  return delete matrix, kSuccess;
}
cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void* values) {
  return matrix->values = values, kSuccess;
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t* vector, int64_t /*size*/, void* values,
                                     cudaDataType /*type*/) {
  return *vector = new cusparseDnVecDescr{values}, kSuccess;
}
cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t vector) {
  return delete vector, kSuccess;
}
cusparseStatus_t cusparseDnVecSetValues(cusparseDnVecDescr_t vector, void* values) {
  return vector->values = values, kSuccess;
}

// NOLINTBEGIN(misc-unused-parameters)
#define SPMM_PARAMETERS                                                            \
  cusparseHandle_t handle, cusparseOperation_t, cusparseOperation_t, const void *, \
      cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t x, const void *,      \
      cusparseDnMatDescr_t y, cudaDataType, cusparseSpMMAlg_t algorithm
#define SPMV_PARAMETERS                                                                    \
  cusparseHandle_t handle, cusparseOperation_t, const void *, cusparseConstSpMatDescr_t a, \
      cusparseConstDnVecDescr_t x, const void *, cusparseDnVecDescr_t y, cudaDataType,     \
      cusparseSpMVAlg_t algorithm

cusparseStatus_t cusparseSpMM_bufferSize(SPMM_PARAMETERS, size_t* bytes) {
  *bytes = 1;
  return algorithm == CUSPARSE_SPMM_CSR_ALG2 ? CUSPARSE_STATUS_NOT_SUPPORTED : kSuccess;
}
cusparseStatus_t cusparseSpMM_preprocess(SPMM_PARAMETERS, void* workspace) {
  return *static_cast<char*>(workspace) = 1, kSuccess;
}
cusparseStatus_t cusparseSpMM(SPMM_PARAMETERS, void* workspace) {
  if (*static_cast<char*>(workspace) != 1) return CUSPARSE_STATUS_NOT_INITIALIZED;
  return multiply(handle, *a, x->values, y->values, x->columns,
                  algorithm == CUSPARSE_SPMM_CSR_ALG1 || x->columns == 1);
}

cusparseStatus_t cusparseSpMV_bufferSize(SPMV_PARAMETERS, size_t* bytes) {
  return *bytes = 0, kSuccess;
}
cusparseStatus_t cusparseSpMV(SPMV_PARAMETERS, void* /*workspace*/) {
  return multiply(handle, *a, x->values, y->values, 1, algorithm == CUSPARSE_SPMV_CSR_ALG1);
}
// NOLINTEND(misc-unused-parameters)
