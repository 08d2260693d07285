# Embeds the GPU code, and adds the CUDA back end if there is a toolkit. Nothing of the toolkit is
# linked: its compiler and headers are all that is used, so this works in a cross build too.
set(code ${CMAKE_CURRENT_LIST_DIR}/code)
set(embedded ${code}/sizes.h ${code}/dialect.cl ${code}/dense.cl ${code}/probes.cl ${code}/sparse.cl)
set(definitions LABBENCH_GPU_CODE="${code}")

if(LABBENCH_CUDA_HEADERS)
  # The PTX serves later GPUs, and a driver compiles it when it first meets it.
  execute_process(COMMAND ${LABBENCH_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
  set(targets -gencode arch=compute_75,code=compute_75)
  foreach(number IN LISTS LABBENCH_CUDA_ARCHITECTURES)
    if(known MATCHES "sm_${number}")
      list(APPEND targets -gencode arch=compute_${number},code=sm_${number})
    endif()
  endforeach()
  set(module ${CMAKE_CURRENT_BINARY_DIR}/program.fatbin)
  add_custom_command(OUTPUT ${module}
    COMMAND ${LABBENCH_NVCC} --fatbin -Xfatbin=-compress-all -fmad=false ${targets}
            $<$<BOOL:${LABBENCH_WERROR}>:--Werror=all-warnings> -I${PROJECT_SOURCE_DIR}
            ${code}/program.cu -o ${module}
    DEPENDS ${code}/program.cu ${embedded}
    COMMAND_EXPAND_LISTS)
  list(APPEND embedded ${module})
  list(APPEND definitions LABBENCH_CUDA_MODULE="${module}")
  target_sources(labbench_kernels PRIVATE
    gpu/cuda_device.cpp vendor/cublas.cpp vendor/cublas_call.cpp vendor/cusparse.cpp ${module})
  target_include_directories(labbench_kernels SYSTEM PRIVATE ${LABBENCH_CUDA_HEADERS})
else()
  target_sources(labbench_kernels PRIVATE vendor/no_cuda.cpp)
endif()
set_source_files_properties(gpu/embedded.cpp PROPERTIES
  OBJECT_DEPENDS "${embedded}" COMPILE_DEFINITIONS "${definitions}")
