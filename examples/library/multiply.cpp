#include <array>
#include <cstdio>

#include "kernels/kernel.h"

int main() {
  namespace kernels = labbench::kernels;
  const std::array<float, 6> weights{1, 0, 2, 0, 3, 0};  // 2 x 3
  const std::array<float, 3> x{1, 2, 3};
  const kernels::Setup setup{.batch = 1, .threads = 1};
  for (const char* name : {"dense", "sparse"}) {
    const kernels::Kernel& kernel = *kernels::find_kernel(name);
    kernel.load(setup);
    const auto gemm = kernel.prepare({weights.data(), 2, 3}, setup);
    std::array<float, 2> y{};
    gemm->run(x.data(), y.data());
    std::printf("%s: %g %g\n", name, y[0], y[1]);
  }
}
