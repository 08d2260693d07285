include_directories(SYSTEM ${LABBENCH_CUDA_HEADERS})

add_library(fake_cuda SHARED driver.cpp kernels.cpp)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_compile_options(fake_cuda PRIVATE -O1 -fno-strict-aliasing -Wno-maybe-uninitialized)

string(REGEX MATCH "release ([0-9]+)" release "${nvcc_version}")
add_library(fake_cublas MODULE cublas.cpp)
set_target_properties(fake_cublas PROPERTIES OUTPUT_NAME cublas SUFFIX .so.${CMAKE_MATCH_1})
target_link_libraries(fake_cublas PRIVATE fake_cuda labbench_kernels)

add_library(fake_cusparse MODULE cusparse.cpp)
set_target_properties(fake_cusparse PROPERTIES OUTPUT_NAME cusparse SUFFIX .so.12)
target_compile_options(fake_cusparse PRIVATE -Wno-unused-parameter)
target_link_libraries(fake_cusparse PRIVATE fake_cuda)

add_library(cuda_gallery MODULE ../../candidates/cuda.cpp)
target_link_libraries(cuda_gallery PRIVATE fake_cuda)

add_dependencies(labbench-tests fake_cublas fake_cusparse cuda_gallery)
