#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/gpu_facts.h"
#include "kernels/isa.h"
#include "kernels/matrix/formats.h"
#include "kernels/matrix/matrix.h"
#include "kernels/matrix/number_format.h"

namespace labbench::kernels {

// This machine lacks what a kernel needs. The message says what.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One core's data caches.
struct CacheSizes {
  std::size_t l1_bytes = std::size_t{32} << 10;
  std::size_t l2_bytes = std::size_t{512} << 10;
};

// Where a candidate's code is.
struct Outside {
  std::string library;
  std::string symbol;
  std::string options;
};

// Everything that a kernel may tailor its layout to, besides the weights.
struct Setup {
  std::size_t batch = 1;
  std::size_t threads = 1;
  Isa isa = best_isa();
  CacheSizes caches;
  Outside outside;
  GpuChoice gpu;
  std::string variant;  // one of the kernel's; if empty, its first
};

using Variants = std::vector<std::string>;

inline std::string pick_variant(const Variants& variants, const Setup& setup) {
  return setup.variant.empty() ? variants.front() : setup.variant;
}

// What one call must do and read, given how the weights are stored.
struct Footprint {
  std::uint64_t stored_weights = 0;  // each costs one multiply-add for each column of X
  std::uint64_t weight_bytes = 0;    // values, indices and scales
  std::optional<std::uint64_t> activation_bytes;  // of X and Y, unless they are fp32
};

inline Footprint dense_footprint(std::uint64_t rows, std::uint64_t columns, Format format) {
  return {rows * columns,
          rows * columns * bytes_of(format) + (has_row_scale(format) ? rows * sizeof(float) : 0)};
}

// What a kernel chose for one problem, beyond its variant.
struct Method {
  std::string description;
  std::optional<std::size_t> splits;  // of K
};

// Y[M x N] = W[M x K] X[K x N], all row-major, for one W and one N that were fixed when it was
// prepared. A call overwrites all of Y, and has finished when it returns. Of all that one thread
// prepared, only one may run at a time, as they share their threads.
class Gemm {
 public:
  virtual ~Gemm() = default;
  virtual void run(const float* x, float* y) = 0;
  [[nodiscard]] virtual Footprint footprint() const = 0;
  // If its weights are named fp32 here, they are in its Kernel's weight_format.
  [[nodiscard]] virtual Formats formats() const { return {}; }
  // Otherwise this writes the values that it multiplies by.
  virtual void dequantize(std::span<float> /*weights*/) {}
  [[nodiscard]] virtual Method method() const { return {}; }
  // For a GPU's FP8 product, given one call's X and Y.
  virtual std::optional<EmulatorCheck> check_with_emulator(const float* /*x*/, const float* /*y*/) {
    return std::nullopt;
  }
};

// The code behind a kernel on this machine.
struct Backend {
  std::string code_path;  // an instruction set, or a library's account of its build and choice
  std::string library;    // the file that was loaded, if any
  std::string caveat;     // why this may not be the library's best, if there is cause to think so
  std::optional<GpuFacts> gpu;
  std::string better_setting;  // NAME=VALUE, with which a new process may do without the caveat
};

// One row of the kernel table.
struct Kernel {
  std::string_view name;
  Format weight_format = Format::fp32;
  bool skips_zeros = false;
  // A vendor's kernel picks its own instruction set and summation order, and may read the caller's
  // weights at any time. Ours keep the fixed chain, and a copy of the weights.
  bool vendor = false;
  bool outside = false;  // a candidate: like a vendor's kernel, and not trusted
  // The GPU whose FP8 arithmetic it follows, in place of the fixed chain; or empty.
  std::string_view emulates;
  Api api = Api::none;  // with one, its Gemm is a gpu::GpuGemm

  // Loads what the kernel needs, or throws Unsupported. This is not part of preparation's cost.
  Backend (*load)(const Setup&) = nullptr;
  std::unique_ptr<Gemm> (*prepare)(MatrixView weights, const Setup&) = nullptr;
  // The ways to do a problem, of which only trying tells the fastest. Preparing one
  // that does not suit throws Unsupported. Null if there is one way.
  Variants (*variants)(const Setup&) = nullptr;
};

std::span<const Kernel> kernel_table();

// About the most memory that `kernel` holds at once, its weights included, but not X and Y.
double memory_bytes(const Kernel& kernel, std::size_t rows, std::size_t columns, double density,
                    std::size_t batch, std::size_t threads);

// The name of the row for all candidates of an API. Those rows are not in the table, as they cannot
// run without Setup::outside.
std::string_view candidate_row(Api api);

// Null if there is none of that name.
const Kernel* find_kernel(std::string_view name);

}  // namespace labbench::kernels
