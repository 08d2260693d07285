// Holds every built-in kernel to a plain scalar fmaf loop, and the tensor-core kernels to the
// scalar block model, bit for bit, on seeded random problems. It needs no test framework, so it can
// be linked statically and carried to any CPU or emulator. GPUs need the dynamically linked build.
//
//   labbench-conformance TARGET [PROBLEMS]    exits with 77 if this machine lacks the target

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>

#include "kernels/cpu/cpu_kernels.h"
#include "kernels/kernel.h"
#include "kernels/matrix/arithmetic.h"
#include "kernels/matrix/buffer.h"
#include "kernels/matrix/csr.h"
#include "kernels/tensor_core/fp8_gemm.h"
#include "kernels/tensor_core/tensor_core_gemm.h"
#include "tests/support/reference.h"

namespace labbench::test {
namespace {

using namespace kernels;

// Floats that end, or begin, at an unmapped page.
class Fenced {
 public:
  Fenced(std::span<const float> values, bool at_end) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t bytes = round_up(values.size_bytes(), page);
    pages_ = Buffer<std::byte>(bytes + 2 * page);
    mprotect(pages_.data(), page, PROT_NONE);
    mprotect(pages_.data() + page + bytes, page, PROT_NONE);
    data_ =
        reinterpret_cast<float*>(pages_.data() + page + (at_end ? bytes - values.size_bytes() : 0));
    std::ranges::copy(values, data_);
  }

  [[nodiscard]] float* data() const { return data_; }

 private:
  Buffer<std::byte> pages_;
  float* data_;
};

// By their place in Y.
using Outputs = std::vector<std::pair<std::size_t, float>>;

// The chain runs over the codes' values, and the row's scale comes last.
Outputs chain_outputs(const Inputs& inputs, Format format) {
  const MatrixView view = inputs.view();
  Outputs y;
  std::vector<float> codes(view.columns);
  std::vector<float> values(view.columns);
  for (std::size_t m = 0; m < view.rows; ++m) {
    const float scale = encode_row(format, view.row(m), codes.data());
    for (std::size_t k = 0; k < view.columns; ++k) {
      std::uint16_t code = 0;
      if (format != Format::fp32)
        std::memcpy(&code, as_bytes(std::span(codes)).data() + k * bytes_of(format),
                    bytes_of(format));
      values[k] = format == Format::fp32 ? codes[k] : decode(format, code);
    }
    for (const float sum : scalar_gemm({values.data(), 1, view.columns}, inputs.x))
      y.emplace_back(y.size(), sum * scale);
  }
  return y;
}

// Only some, as the scalar model is slow.
Outputs tensor_core_outputs(const Inputs& inputs, std::string_view gpu, Random& random) {
  using namespace tensor_core;
  const Quantized a = quantize(inputs.view());
  const Quantized b =
      quantize_transposed({inputs.x.data(), a.columns, inputs.x.size() / a.columns});
  Outputs y;
  for (int sample = 0; sample < 12; ++sample) {
    const auto at =
        sample == 0 ? a.rows * b.rows - 1 : static_cast<std::size_t>(random.below(a.rows * b.rows));
    y.emplace_back(at, std::bit_cast<float>(fp8_gemm_output(
                           *find_gpu(gpu), {a.view(), b.view(), {}, {a.scale, b.scale}},
                           at / b.rows, at % b.rows)));
  }
  return y;
}

bool conforms(const Kernel& kernel, const Inputs& inputs, const Setup& setup,
              const Outputs& expected, bool at_end) {
  const auto gemm = kernel.skips_zeros && !at_end
                        ? kernel.prepare(Csr(inputs.view()).view(), setup)
                        : kernel.prepare({Fenced(inputs.weights, at_end).data(), inputs.recipe.rows,
                                          inputs.recipe.columns},
                                         setup);
  const std::vector<float> nans(inputs.recipe.rows * setup.batch,
                                std::numeric_limits<float>::quiet_NaN());
  // A call on NaNs first shows whether anything is carried from one call to the next.
  const Fenced y(nans, at_end);
  gemm->run(Fenced(std::vector(inputs.x.size(), nans[0]), at_end).data(), y.data());
  std::ranges::copy(nans, y.data());
  gemm->run(Fenced(inputs.x, at_end).data(), y.data());
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value + 0.F); };
  return std::ranges::all_of(
      expected, [&](const auto& it) { return bits(y.data()[it.first]) == bits(it.second); });
}

// Each variant or layout, and one of them on more threads.
std::vector<Setup> setups_for(const Kernel& kernel, Setup setup, int problem) {
  std::vector<Setup> setups;
  Variants variants = kernel.variants == nullptr ? Variants{""} : kernel.variants(setup);
  if (kernel.name.starts_with("sparse")) variants = sparse_layouts(setup);
  for (const std::string& variant : variants) {
    setup.variant = variant;
    setups.push_back(setup);
  }
  if (kernel.api == Api::none && (kernel.emulates.empty() || problem % 4 == 0)) {
    setups.push_back(setups[problem % setups.size()]);
    setups.back().threads = 2 + problem % 7;
  }
  return setups;
}

Inputs random_inputs(Random& random, std::size_t depth, std::size_t batch) {
  Inputs inputs(random_recipe(random, 150, depth), batch);
  // A wide range of sizes reaches the subnormal codes of FP8.
  if (random.below(2) == 0) {
    for (float& weight : inputs.weights)
      weight = std::ldexp(weight, -static_cast<int>(random.below(36)));
  }
  return inputs;
}

// Every FP8 algorithm that cuBLASLt offers, on a ragged problem and on some deep enough to split.
int check_emulator(Setup setup) {
  int compared = 0;
  int split = 0;
  int failed = 0;
  for (const char* name : {"cublaslt-fp8", "cublaslt-fp8-fast"}) {
    const Kernel& kernel = *find_kernel(name);
    kernel.load(setup);
    for (const auto& [rows, depth, batch] :
         {std::array<std::size_t, 3>{200, 1000, 50}, {256, 5760, 96}, {64, 32768, 16}}) {
      setup.batch = batch;
      const Inputs inputs({rows, depth}, batch);
      std::vector<float> y(rows * batch);
      for (const Setup& one : setups_for(kernel, setup, 0)) {
        try {
          const auto gemm = kernel.prepare(inputs.view(), one);
          gemm->run(inputs.x.data(), y.data());
          const std::optional<EmulatorCheck> check =
              gemm->check_with_emulator(inputs.x.data(), y.data());
          if (!check) continue;
          ++compared;
          split += gemm->method().splits > 1U ? 1 : 0;
          if (check->mismatches == 0) continue;
          ++failed;
          std::printf("%s, %s differs on %zux%zu\n", name, gemm->method().description.c_str(), rows,
                      depth);
        } catch (const Unsupported&) {
          continue;
        }
      }
    }
  }
  std::printf("emulator: %d algorithms compared, %d of them split, %d differ\n", compared, split,
              failed);
  return failed > 0 ? 1 : compared > 0 ? 0 : 77;
}

int check(const char* name, Api api, Setup setup, int problems) {
  int passed = 0;
  int failed = 0;
  for (int problem = 0; problem < problems; ++problem) {
    Random random(problem, 0);
    // Every small batch has a loop of its own.
    const int small_batches = api == Api::none ? 20 : 9;
    setup.batch = problem < small_batches ? problem + std::size_t{1} : random_extent(random, 300);
    // With tiny caches, small problems are cut into many blocks.
    setup.caches = random.below(3) == 0
                       ? CacheSizes()
                       : CacheSizes{1024U << random.below(3), 4096U << random.below(4)};
    const Inputs inputs = random_inputs(random, api == Api::none ? 200 : 600, setup.batch);
    std::map<Format, Outputs> chains;
    for (const Kernel& kernel : kernel_table()) {
      if (kernel.vendor || kernel.api != api) continue;
      Outputs& chain = chains[kernel.weight_format];
      if (chain.empty()) chain = chain_outputs(inputs, kernel.weight_format);
      const Outputs expected =
          kernel.emulates.empty() ? chain : tensor_core_outputs(inputs, kernel.emulates, random);
      for (const Setup& one : setups_for(kernel, setup, problem)) {
        const bool good = conforms(kernel, inputs, one, expected, problem % 4 != 0);
        ++(good ? passed : failed);
        if (good) continue;
        std::printf("problem %d: %s %s differs on %zux%zu, batch %zu, %zu threads\n", problem,
                    std::string(kernel.name).c_str(), one.variant.c_str(), inputs.recipe.rows,
                    inputs.recipe.columns, one.batch, one.threads);
      }
    }
  }
  std::printf("%s: %d passed, %d failed\n", name, passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}

}  // namespace
}  // namespace labbench::test

int main(int argc, char** argv) {
  using namespace labbench::kernels;
  const std::string target = argc > 1 ? argv[1] : "";
  const Api api = target == "cuda"                               ? Api::cuda
                  : target == "opencl" || target == "opencl-cpu" ? Api::opencl
                                                                 : Api::none;
  if (api == Api::none && !isa_named(target) && target != "emulator") {
    std::puts(
        "usage: labbench-conformance scalar|avx2|avx512|neon|cuda|opencl|opencl-cpu|emulator "
        "[PROBLEMS]");
    return 2;
  }
  const Setup setup{.isa = isa_named(target).value_or(best_isa()),
                    .gpu = {.on_cpu = target == "opencl-cpu"}};
  try {
    if (target == "emulator") return labbench::test::check_emulator(setup);
    std::puts(std::ranges::find(kernel_table(), api, &Kernel::api)->load(setup).code_path.c_str());
  } catch (const Unsupported& lack) {
    std::puts(lack.what());
    return 77;
  }
  return labbench::test::check(argv[1], api, setup, argc > 2 ? std::atoi(argv[2]) : 300);
}
