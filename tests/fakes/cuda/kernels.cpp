#include "tests/fakes/cuda/kernels.h"

#include <map>
#include <tuple>

#include "tests/fakes/cuda/threads.h"
// After the words that it uses.
#include "kernels/gpu/code/program.cu"  // NOLINT(bugprone-suspicious-include)

namespace {

template <class... Parameters>
Launcher launcher_for(void (*kernel)(Parameters...), bool has_barriers) {
  return [=](void** arguments, unsigned groups, unsigned threads) {
    std::tuple<Parameters...> values;
    std::apply(
        [&](Parameters&... each) { ((each = *static_cast<Parameters*>(*arguments++)), ...); },
        values);
    return [=] {
      gridDim.x = groups;
      for (blockIdx.x = 0; blockIdx.x < groups; ++blockIdx.x) {
        Group::run(
            threads, [&] { std::apply(kernel, values); }, has_barriers);
      }
    };
  };
}

}  // namespace

#define WITH_BARRIERS(kernel) \
  { #kernel, launcher_for(kernel, true) }
#define WITHOUT_BARRIERS(kernel) \
  { #kernel, launcher_for(kernel, false) }

const Launcher* find_launcher(const std::string& name) {
  static const std::map<std::string, Launcher> kAll{
      WITH_BARRIERS(fp32_32x1),      WITH_BARRIERS(fp32_32x4),     WITH_BARRIERS(fp32_32x8),
      WITH_BARRIERS(fp32_64x64),     WITH_BARRIERS(fp32_128x64),   WITH_BARRIERS(fp32_128x128),
      WITH_BARRIERS(e4m3_32x1),      WITH_BARRIERS(e4m3_32x4),     WITH_BARRIERS(e4m3_32x8),
      WITH_BARRIERS(e4m3_64x64),     WITH_BARRIERS(e4m3_128x64),   WITH_BARRIERS(e4m3_128x128),
      WITH_BARRIERS(sparse_32x32),   WITH_BARRIERS(sparse_32x64),  WITH_BARRIERS(sparse_64x64),
      WITH_BARRIERS(sparse_128x64),  WITH_BARRIERS(sparse_64x128), WITH_BARRIERS(sparse_128x128),
      WITHOUT_BARRIERS(csr),         WITHOUT_BARRIERS(sliced),     WITHOUT_BARRIERS(multiply),
      WITHOUT_BARRIERS(read_memory), WITHOUT_BARRIERS(nothing),    WITHOUT_BARRIERS(scramble),
  };
  return kAll.contains(name) ? &kAll.at(name) : nullptr;
}
