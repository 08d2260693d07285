set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)

add_library(labbench_kernels STATIC
  kernel_table.cpp
  candidate/candidate.cpp
  cpu/block_gemm.cpp
  cpu/csr_gemm.cpp
  cpu/isa.cpp
  cpu/packed_weights.cpp
  cpu/skinny_gemm.cpp
  cpu/sparse_gemm.cpp
  cpu/strip_gemm.cpp
  cpu/thread_pool.cpp
  cpu/wide_gemm.cpp
  cpu/window_gemm.cpp
  files/arrays.cpp
  files/matrix_file.cpp
  files/matrix_market.cpp
  files/replace_file.cpp
  files/safetensors.cpp
  files/smtx.cpp
  files/words.cpp
  gpu/dense_gemm.cpp
  gpu/device.cpp
  gpu/embedded.cpp
  gpu/gpu_gemm.cpp
  gpu/opencl_device.cpp
  gpu/sparse_gemm.cpp
  gpu/stopwatch.cpp
  matrix/buffer.cpp
  matrix/csr.cpp
  matrix/generate.cpp
  matrix/number_format.cpp
  matrix/prune.cpp
  tensor_core/block_model.cpp
  tensor_core/encoding.cpp
  tensor_core/fp8_gemm.cpp
  tensor_core/gpus.cpp
  tensor_core/panel_product.cpp
  tensor_core/summation.cpp
  tensor_core/tensor_core_gemm.cpp
  vendor/cblas.cpp
  vendor/mkl.cpp
  vendor/onednn.cpp)
target_link_libraries(labbench_kernels PUBLIC Threads::Threads PRIVATE $<BUILD_INTERFACE:labbench_headers>)
set_source_files_properties(files/safetensors.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

include(gpu/gpu.cmake)

# The one vector source, compiled once for each instruction set.
function(labbench_add_isa isa highway_target)
  add_library(labbench_${isa} OBJECT cpu/simd/routines.cpp)
  target_link_libraries(labbench_${isa} PRIVATE labbench_headers)
  target_compile_definitions(labbench_${isa} PRIVATE
    LABBENCH_ROUTINES=${isa}_routines LABBENCH_TARGET=${highway_target}
    $<$<CONFIG:Debug>:HWY_IS_DEBUG_BUILD=0>)  # its assertions would need its library
  target_compile_options(labbench_${isa} PRIVATE ${ARGN})
  target_sources(labbench_kernels PRIVATE $<TARGET_OBJECTS:labbench_${isa}>)
endfunction()

# Highway wants AES enabled to select a target. No such instruction is emitted, so a Pi 4 is safe.
labbench_add_isa(scalar HWY_SCALAR -DHWY_COMPILE_ONLY_SCALAR -fno-tree-vectorize)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  labbench_add_isa(avx2 HWY_AVX2 -DHWY_COMPILE_ONLY_STATIC -march=haswell -maes)
  labbench_add_isa(avx512 HWY_AVX3 -DHWY_COMPILE_ONLY_STATIC -march=skylake-avx512 -maes)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  # Scheduling before register allocation makes GCC spill the accumulators of a full tile.
  labbench_add_isa(neon HWY_STATIC_TARGET -DHWY_COMPILE_ONLY_STATIC -march=armv8-a+crypto
                   $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
endif()

# A program links the kernels through one of these two, as it can or cannot load libraries.
add_library(labbench_kernels_dynamic OBJECT loader/shared_library.cpp)
target_link_libraries(labbench_kernels_dynamic PUBLIC labbench_kernels ${CMAKE_DL_LIBS})
add_library(labbench_kernels_static OBJECT loader/no_shared_library.cpp)
target_link_libraries(labbench_kernels_static PUBLIC labbench_kernels)
target_link_options(labbench_kernels_static INTERFACE -static)

if(LABBENCH_HOST AND LABBENCH_TESTS)
  add_executable(labbench-kernel-bench bench/gemm_bench.cpp)
  target_link_libraries(labbench-kernel-bench PRIVATE labbench_kernels_dynamic benchmark::benchmark)
  add_executable(labbench-twins-bench bench/twins_bench.cpp)
  target_link_libraries(labbench-twins-bench PRIVATE labbench_kernels_dynamic benchmark::benchmark Boost::headers)
endif()
