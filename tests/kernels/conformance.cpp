// Holds every built-in kernel to a plain scalar fmaf loop, bit for bit, on seeded random problems.
// It needs no test framework, so it can be linked statically and carried to any CPU or emulator.
//
//   labbench-conformance ISA [PROBLEMS]    exits with 77 if this CPU lacks the ISA

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include "kernels/kernel.h"
#include "kernels/matrix/arithmetic.h"
#include "kernels/matrix/buffer.h"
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

// The chain runs over the codes' values, and the row's scale comes last.
std::vector<float> expected_outputs(const Inputs& inputs, Format format) {
  const MatrixView view = inputs.view();
  if (format == Format::fp32) return scalar_gemm(view, inputs.x);
  std::vector<float> y;
  std::vector<std::uint16_t> codes(view.columns);
  std::vector<float> values(view.columns);
  for (std::size_t m = 0; m < view.rows; ++m) {
    const float scale = encode_row(format, view.row(m), codes.data());
    for (std::size_t k = 0; k < view.columns; ++k) {
      values[k] = decode(format, format == Format::bf16
                                     ? codes[k]
                                     : reinterpret_cast<const std::uint8_t*>(codes.data())[k]);
    }
    for (const float sum : scalar_gemm({values.data(), 1, view.columns}, inputs.x))
      y.push_back(sum * scale);
  }
  return y;
}

bool conforms(const Kernel& kernel, const Inputs& inputs, const Setup& setup,
              const std::vector<float>& expected, bool at_end) {
  const auto gemm = kernel.prepare(
      {Fenced(inputs.weights, at_end).data(), inputs.recipe.rows, inputs.recipe.columns}, setup);
  const std::vector<float> nans(expected.size(), std::numeric_limits<float>::quiet_NaN());
  // A call on NaNs first shows whether anything is carried from one call to the next.
  const Fenced y(nans, at_end);
  gemm->run(Fenced(std::vector(inputs.x.size(), nans[0]), at_end).data(), y.data());
  std::ranges::copy(nans, y.data());
  gemm->run(Fenced(inputs.x, at_end).data(), y.data());
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value + 0.F); };
  return std::ranges::equal(expected, std::span(y.data(), expected.size()), {}, bits, bits);
}

Inputs random_inputs(Random& random, std::size_t batch) {
  Inputs inputs(random_recipe(random, 150, 200), batch);
  // A wide range of sizes reaches the subnormal codes of FP8.
  if (random.below(2) == 0) {
    for (float& weight : inputs.weights)
      weight = std::ldexp(weight, -static_cast<int>(random.below(36)));
  }
  return inputs;
}

int check(Isa isa, int problems) {
  int passed = 0;
  int failed = 0;
  for (int problem = 0; problem < problems; ++problem) {
    Random random(problem, 0);
    // Every small batch has a loop of its own.
    Setup setup{.batch = problem < 20 ? problem + std::size_t{1} : random_extent(random, 300),
                .isa = isa};
    // With tiny caches, small problems are cut into many blocks.
    if (random.below(3) != 0) setup.caches = {1024U << random.below(3), 4096U << random.below(4)};
    const Inputs inputs = random_inputs(random, setup.batch);
    std::array<std::vector<float>, kFormats> outputs;
    for (const Kernel& kernel : kernel_table()) {
      if (kernel.vendor) continue;
      std::vector<float>& expected = outputs.at(static_cast<std::size_t>(kernel.weight_format));
      if (expected.empty()) expected = expected_outputs(inputs, kernel.weight_format);
      for (const std::size_t threads : {std::size_t{1}, std::size_t{2} + problem % 7}) {
        setup.threads = threads;
        const bool good = conforms(kernel, inputs, setup, expected, problem % 4 != 0);
        ++(good ? passed : failed);
        if (good) continue;
        std::printf("problem %d: %s differs on %zux%zu, batch %zu, %zu threads\n", problem,
                    std::string(kernel.name).c_str(), inputs.recipe.rows, inputs.recipe.columns,
                    setup.batch, threads);
      }
    }
  }
  std::printf("%s: %d passed, %d failed\n", std::string(name_of(isa)).c_str(), passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}

}  // namespace
}  // namespace labbench::test

int main(int argc, char** argv) {
  const auto isa = argc > 1 ? labbench::kernels::isa_named(argv[1]) : std::nullopt;
  if (!isa) {
    std::puts("usage: labbench-conformance scalar|avx2|avx512|neon [PROBLEMS]");
    return 2;
  }
  if (!labbench::kernels::is_supported(*isa)) {
    std::printf("this CPU has no %s\n", argv[1]);
    return 77;
  }
  return labbench::test::check(*isa, argc > 2 ? std::atoi(argv[2]) : 300);
}
