#include "kernels/gpu/device.h"

#define LABBENCH_INCLUDE_CODE(file) ".incbin \"" LABBENCH_GPU_CODE "/" file "\"\n"

// clang-format off
asm(".pushsection .rodata\n"
    "labbench_opencl_source:\n"
    LABBENCH_INCLUDE_CODE("sizes.h")
    LABBENCH_INCLUDE_CODE("dialect.cl")
    LABBENCH_INCLUDE_CODE("dense.cl")
    LABBENCH_INCLUDE_CODE("probes.cl")
    LABBENCH_INCLUDE_CODE("sparse.cl")
    ".byte 0\n"
    ".balign 64\n"
    "labbench_cuda_module:\n"
#ifdef LABBENCH_CUDA_MODULE
    ".incbin \"" LABBENCH_CUDA_MODULE "\"\n"
#endif
    ".popsection");
// clang-format on

extern "C" [[gnu::visibility("hidden")]] const char labbench_opencl_source[];
extern "C" [[gnu::visibility("hidden")]] const char labbench_cuda_module[];

namespace labbench::kernels::gpu {

std::string_view opencl_source() { return labbench_opencl_source; }
const void* cuda_module() { return labbench_cuda_module; }

}  // namespace labbench::kernels::gpu
