// The one vector source. The build names the instruction set and the table to define.

#include "kernels/cpu/routines.h"

#include "kernels/cpu/simd/roofs.h"
#include "kernels/cpu/simd/skinny.h"
#include "kernels/cpu/simd/strips.h"
#include "kernels/cpu/simd/tensor_core.h"
#include "kernels/cpu/simd/wide.h"
#include "kernels/cpu/simd/widen.h"
#include "kernels/cpu/simd/windows.h"

namespace labbench::kernels {

constinit const Routines LABBENCH_ROUTINES{
    .lanes = kLanes,
    .wide_vectors = kWideVectors,
    .skinny_columns = kSkinnyColumns,
    .wide = wide,
    .skinny = {skinny<Format::fp32>, skinny<Format::bf16>, skinny<Format::e4m3>,
               skinny<Format::e5m2>},
    .widen = {widen<Format::fp32>, widen<Format::bf16>, widen<Format::e4m3>, widen<Format::e5m2>},
    .copy_block = copy_block,
    .write_panel = write_panel,
    .strip_for = strip_for<false>,
    .bundle_strip_for = strip_for<true>,
    .window_for = window_for,
    .tensor_core = tensor_core_chains,
    .multiply_in_registers = multiply_in_registers,
    .read_memory = read_memory,
};

}  // namespace labbench::kernels
