add_executable(labbench-conformance kernels/conformance.cpp)
if(LABBENCH_SANITIZERS)
  target_link_libraries(labbench-conformance PRIVATE labbench_kernels_dynamic)
else()
  target_link_libraries(labbench-conformance PRIVATE labbench_kernels_static)
endif()
if(NOT LABBENCH_HOST)
  return()
endif()

add_library(fake_openblas MODULE fakes/openblas.cpp)
set_target_properties(fake_openblas PROPERTIES OUTPUT_NAME openblas SUFFIX .so.0)
add_library(disk_faults MODULE fakes/disk_faults.cpp)
# It is preloaded ahead of any sanitizer's run-time library.
target_compile_options(disk_faults PRIVATE -fno-sanitize=all)
target_link_options(disk_faults PRIVATE -fno-sanitize=all)

add_executable(labbench-tests
  agent/checker_test.cpp
  agent/heat_test.cpp
  agent/machine_test.cpp
  agent/protocol_test.cpp
  analysis/metrics_test.cpp
  analysis/statistics_test.cpp
  analysis/tables_test.cpp
  end_to_end/resume_test.cpp
  end_to_end/run_test.cpp
  end_to_end/worker_faults_test.cpp
  end_to_end/workspace.cpp
  kernels/generate_test.cpp
  kernels/number_format_test.cpp
  src/plan_test.cpp
  src/resume_test.cpp
  src/validation_test.cpp
  support/records.cpp
  support/scratch.cpp)
target_link_libraries(labbench-tests PRIVATE
  labbench_agent labbench_host labbench_kernels_dynamic GTest::gtest_main)
target_compile_definitions(labbench-tests PRIVATE
  LABBENCH_SOURCE="${PROJECT_SOURCE_DIR}" LABBENCH_BUILD="${PROJECT_BINARY_DIR}"
  LABBENCH_SANITIZED=$<IF:$<BOOL:${LABBENCH_SANITIZERS}>,true,false>)
target_compile_options(labbench-tests PRIVATE -O0)
target_precompile_headers(labbench-tests PRIVATE <gtest/gtest.h> <filesystem> <algorithm>)
add_dependencies(labbench-tests labbench fake_openblas disk_faults)
include(GoogleTest)
gtest_discover_tests(labbench-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

function(labbench_add_conformance name)
  add_test(NAME Conformance.${name} COMMAND ${ARGN})
  set_tests_properties(Conformance.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

labbench_add_conformance(Scalar labbench-conformance scalar)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  labbench_add_conformance(Neon labbench-conformance neon)
  return()
endif()
labbench_add_conformance(Avx2 labbench-conformance avx2 1000)
if(LABBENCH_SANITIZERS)
  labbench_add_conformance(Avx512 labbench-conformance avx512)
  return()
endif()

set(conformance $<TARGET_FILE:labbench-conformance>)
labbench_add_conformance(Avx512 ${CMAKE_CURRENT_SOURCE_DIR}/testbed/avx512-run.sh ${conformance} avx512 60)
labbench_add_conformance(WithoutAvx2 qemu-x86_64 -cpu Nehalem ${conformance} scalar 20)

include(ExternalProject)
ExternalProject_Add(aarch64
  SOURCE_DIR ${PROJECT_SOURCE_DIR}
  BINARY_DIR ${PROJECT_BINARY_DIR}/aarch64
  CMAKE_ARGS --toolchain ${PROJECT_SOURCE_DIR}/cmake/aarch64.cmake -DLABBENCH_HOST=OFF
             -DLABBENCH_TESTS=ON -DLABBENCH_WERROR=${LABBENCH_WERROR}
  BUILD_ALWAYS ON
  USES_TERMINAL_BUILD ON
  INSTALL_COMMAND "")
labbench_add_conformance(Neon
  qemu-aarch64 -cpu cortex-a72 ${PROJECT_BINARY_DIR}/aarch64/bin/labbench-conformance neon 150)
