#include <algorithm>
#include <array>

#include "kernels/candidate/candidate.h"
#include "kernels/cpu/cpu_kernels.h"
#include "kernels/gpu/gpu_kernels.h"
#include "kernels/kernel.h"
#include "kernels/tensor_core/tensor_core_gemm.h"
#include "kernels/vendor/cpu_vendors.h"
#include "kernels/vendor/nvidia.h"

namespace labbench::kernels {
namespace {

Backend load_builtin(const Setup& setup) {
  routines_for(setup.isa);
  return {.code_path = std::string(name_of(setup.isa))};
}

template <Format kFormat, auto kPrepare = prepare_dense_gemm>
constexpr Kernel builtin(std::string_view name, bool skips_zeros = false) {
  return {.name = name,
          .weight_format = kFormat,
          .skips_zeros = skips_zeros,
          .load = load_builtin,
          .prepare = [](MatrixView weights, const Setup& setup) {
            return kPrepare(weights, kFormat, setup);
          }};
}

template <const SharedLibrary& (*kLibrary)()>
constexpr Kernel cblas(std::string_view name, Backend (*load)(const Setup&)) {
  return {.name = name,
          .vendor = true,
          .load = load,
          .prepare = [](MatrixView weights,
                        const Setup& setup) { return prepare_cblas(kLibrary(), weights, setup); },
          .variants = cblas_variants};
}

template <const tensor_core::Gpu& kGpu>
constexpr Kernel emulator(std::string_view name) {
  return {.name = name,
          .weight_format = Format::e4m3,
          .emulates = kGpu.name,
          .load = load_builtin,
          .prepare = [](MatrixView weights, const Setup& setup) {
            return tensor_core::prepare_gemm(kGpu, weights, setup);
          }};
}

template <Api kApi>
Backend load_gpu(const Setup& setup) {
  return gpu::Device::open(kApi, setup.gpu).backend();
}

template <Api kApi, Format kFormat>
constexpr Kernel gpu_dense(std::string_view name) {
  return {.name = name,
          .weight_format = kFormat,
          .api = kApi,
          .load = load_gpu<kApi>,
          .prepare =
              [](MatrixView weights, const Setup& setup) {
                return gpu::prepare_dense(gpu::Device::open(kApi, setup.gpu), weights, kFormat,
                                          setup);
              },
          .variants = gpu::dense_variants};
}

template <Api kApi, auto kPrepare>
constexpr Kernel gpu_sparse(std::string_view name, Variants (*variants)(const Setup&) = nullptr) {
  return {.name = name,
          .skips_zeros = true,
          .api = kApi,
          .load = load_gpu<kApi>,
          .prepare =
              [](MatrixView weights, const Setup& setup) {
                return kPrepare(gpu::Device::open(kApi, setup.gpu), weights, setup);
              },
          .variants = variants};
}

template <CublasMode kMode>
constexpr Kernel cublas(std::string_view name, Format format) {
  return {.name = name,
          .weight_format = format,
          .vendor = true,
          .api = Api::cuda,
          .load = [](const Setup& setup) { return load_cublas(kMode, setup); },
          .prepare = [](MatrixView weights,
                        const Setup& setup) { return prepare_cublas(kMode, weights, setup); },
          .variants = [](const Setup& /*setup*/) { return cublas_variants(kMode); }};
}

template <Api kApi>
constexpr Kernel candidate(std::string_view name) {
  return {.name = name,
          .vendor = true,
          .outside = true,
          .api = kApi,
          .load = [](const Setup& setup) { return load_candidate(kApi, setup); },
          .prepare = [](MatrixView weights,
                        const Setup& setup) { return prepare_candidate(kApi, weights, setup); }};
}

constexpr std::array kTable{
    builtin<Format::fp32>("dense"),
    Kernel{.name = "csr", .skips_zeros = true, .load = load_builtin, .prepare = prepare_csr_gemm},
    builtin<Format::fp32, prepare_sparse_gemm>("sparse", true),
    builtin<Format::bf16>("bf16"),
    builtin<Format::e4m3>("fp8"),
    builtin<Format::e5m2>("fp8-e5m2"),
    builtin<Format::e4m3, prepare_sparse_gemm>("sparse-fp8", true),
    emulator<tensor_core::kRtx4060>("tensorcore-ada"),
    emulator<tensor_core::kH100Pcie>("tensorcore-hopper"),
    emulator<tensor_core::kB200>("tensorcore-blackwell"),
    cblas<openblas_library>("openblas", load_openblas),
    cblas<blis_library>("blis", load_blis),
    Kernel{.name = "mkl",
           .vendor = true,
           .load = load_mkl,
           .prepare = prepare_mkl,
           .variants = mkl_variants},
    Kernel{.name = "mkl-csr",
           .skips_zeros = true,
           .vendor = true,
           .load = load_mkl,
           .prepare = prepare_mkl_csr,
           .variants = mkl_csr_variants},
    Kernel{.name = "onednn",
           .vendor = true,
           .load = load_onednn,
           .prepare = prepare_onednn,
           .variants = onednn_variants},
    gpu_dense<Api::cuda, Format::fp32>("cuda-dense"),
    gpu_sparse<Api::cuda, gpu::prepare_csr>("cuda-csr"),
    gpu_sparse<Api::cuda, gpu::prepare_sparse>("cuda-sparse", gpu::sparse_variants),
    gpu_dense<Api::cuda, Format::e4m3>("cuda-fp8"),
    gpu_dense<Api::opencl, Format::fp32>("opencl-dense"),
    gpu_sparse<Api::opencl, gpu::prepare_csr>("opencl-csr"),
    gpu_sparse<Api::opencl, gpu::prepare_sparse>("opencl-sparse", gpu::sparse_variants),
    gpu_dense<Api::opencl, Format::e4m3>("opencl-fp8"),
    cublas<CublasMode::fp32>("cublas", Format::fp32),
    cublas<CublasMode::tf32>("cublas-tf32", Format::fp32),
    cublas<CublasMode::bf16>("cublas-bf16", Format::bf16),
    cublas<CublasMode::fp8_promoted>("cublaslt-fp8", Format::e4m3),
    cublas<CublasMode::fp8_fast>("cublaslt-fp8-fast", Format::e4m3),
    Kernel{.name = "cusparse",
           .skips_zeros = true,
           .vendor = true,
           .api = Api::cuda,
           .load = load_cusparse,
           .prepare = prepare_cusparse,
           .variants = cusparse_variants},
};

// By Api.
constexpr std::array kCandidateRows{candidate<Api::none>("candidate"),
                                    candidate<Api::cuda>("cuda-candidate"),
                                    candidate<Api::opencl>("opencl-candidate")};

}  // namespace

std::span<const Kernel> kernel_table() { return kTable; }

double memory_bytes(const Kernel& kernel, std::size_t rows, std::size_t columns, double density,
                    std::size_t batch, std::size_t threads) {
  const auto m = static_cast<double>(rows);
  const auto k = static_cast<double>(columns);
  // Blocks of X and of sums, on huge pages.
  double per_thread = kernel.vendor ? 16 << 20 : 4 << 20;
  // Rows are padded to a panel, and one more panel is being packed.
  double weights = (m + 128) * k * static_cast<double>(bytes_of(kernel.weight_format));
  if (kernel.vendor && !kernel.outside)
    weights = 2 * (m + 128) * k * sizeof(float);  // and its own layout
  if (kernel.outside) weights *= 3;  // those that it is given, its layout, and the dequantized
  // The codes, their packed copy and its exponents; and X as codes, twice, and decoded.
  if (!kernel.emulates.empty()) weights = 3 * weights + 7 * (k + 32) * static_cast<double>(batch);
  if (kernel.skips_zeros) {
    // CSR, and the layout that is being made from it.
    weights = m * k * density * 16 + m * 8;
    per_thread += k * static_cast<double>(std::min<std::size_t>(2 * batch, 128)) * sizeof(float);
  }
  return weights + per_thread * static_cast<double>(threads);
}

std::string_view candidate_row(Api api) {
  return kCandidateRows.at(static_cast<std::size_t>(api)).name;
}

const Kernel* find_kernel(std::string_view name) {
  for (const std::span<const Kernel> rows :
       {kernel_table(), std::span<const Kernel>(kCandidateRows)}) {
    const auto found = std::ranges::find(rows, name, &Kernel::name);
    if (found != rows.end()) return &*found;
  }
  return nullptr;
}

}  // namespace labbench::kernels
