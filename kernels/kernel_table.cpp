#include <algorithm>
#include <array>

#include "kernels/candidate/candidate.h"
#include "kernels/cpu/cpu_kernels.h"
#include "kernels/kernel.h"
#include "kernels/tensor_core/tensor_core_gemm.h"
#include "kernels/vendor/openblas.h"

namespace labbench::kernels {
namespace {

Backend load_builtin(const Setup& setup) {
  routines_for(setup.isa);
  return {.code_path = std::string(name_of(setup.isa))};
}

template <Format kFormat>
std::unique_ptr<Gemm> prepare_dense(MatrixView weights, const Setup& setup) {
  return (suits_wide_gemm(setup) ? prepare_wide_gemm : prepare_skinny_gemm)(weights, kFormat,
                                                                            setup);
}

template <Format kFormat>
constexpr Kernel dense(std::string_view name) {
  return {.name = name,
          .weight_format = kFormat,
          .load = load_builtin,
          .prepare = prepare_dense<kFormat>};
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

constexpr std::array kTable{
    dense<Format::fp32>("dense"),
    Kernel{.name = "csr", .skips_zeros = true, .load = load_builtin, .prepare = prepare_csr_gemm},
    Kernel{.name = "sparse",
           .skips_zeros = true,
           .load = load_builtin,
           .prepare = prepare_sparse_gemm},
    dense<Format::bf16>("bf16"),
    dense<Format::e4m3>("fp8"),
    dense<Format::e5m2>("fp8-e5m2"),
    emulator<tensor_core::kRtx4060>("tensorcore-ada"),
    emulator<tensor_core::kH100Pcie>("tensorcore-hopper"),
    emulator<tensor_core::kB200>("tensorcore-blackwell"),
    Kernel{.name = "openblas", .vendor = true, .load = load_openblas, .prepare = prepare_openblas},
};

constexpr Kernel kCandidateRow{.name = kCandidate,
                               .vendor = true,
                               .outside = true,
                               .load = load_candidate,
                               .prepare = prepare_candidate};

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

const Kernel* find_kernel(std::string_view name) {
  if (name == kCandidate) return &kCandidateRow;
  const auto* found = std::ranges::find(kTable, name, &Kernel::name);
  return found == kTable.end() ? nullptr : found;
}

}  // namespace labbench::kernels
