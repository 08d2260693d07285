add_executable(labbench-conformance kernels/conformance.cpp)
if(LABBENCH_SANITIZERS)
  target_link_libraries(labbench-conformance PRIVATE labbench_kernels_dynamic)
else()
  target_link_libraries(labbench-conformance PRIVATE labbench_kernels_static)
endif()
if(NOT LABBENCH_HOST)
  return()
endif()

add_executable(labbench-gpu-conformance kernels/conformance.cpp)
target_link_libraries(labbench-gpu-conformance PRIVATE labbench_kernels_dynamic)

add_library(fake_openblas MODULE fakes/openblas.cpp)
set_target_properties(fake_openblas PROPERTIES OUTPUT_NAME openblas SUFFIX .so.0)
add_library(disk_faults MODULE fakes/disk_faults.cpp)
add_library(fake_nvml MODULE fakes/nvml.cpp)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1)
add_library(fake_onnxruntime MODULE fakes/onnxruntime.cpp)
target_link_libraries(fake_onnxruntime PRIVATE labbench_headers ${CMAKE_DL_LIBS})
set_target_properties(fake_onnxruntime PROPERTIES OUTPUT_NAME onnxruntime SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fakes/onnxruntime)
add_library(power_supply MODULE fakes/power_supply.cpp)
add_library(videocore MODULE fakes/videocore.cpp)
# These are preloaded, ahead of any sanitizer's run-time library.
foreach(fake disk_faults power_supply videocore)
  target_compile_options(${fake} PRIVATE -fno-sanitize=all)
  target_link_options(${fake} PRIVATE -fno-sanitize=all)
endforeach()
add_library(gallery MODULE candidates/cheats.cpp candidates/gallery.cpp candidates/honest.cpp)
target_link_libraries(gallery PRIVATE Threads::Threads)
add_executable(neighbour fakes/neighbour.cpp)

add_executable(relay fakes/relay.cpp)
target_link_libraries(relay PRIVATE labbench_protocol)

add_executable(unruly_agent fakes/unruly_agent.cpp)
target_link_libraries(unruly_agent PRIVATE labbench_protocol)

# Other builds only compile them, so that they keep up with the code.
foreach(name files records sweeps wire)
  if(LABBENCH_SANITIZERS MATCHES fuzzer)
    add_executable(fuzz-${name} fuzz/${name}.cpp)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz-${name} OBJECT fuzz/${name}.cpp)
    target_compile_options(fuzz-${name} PRIVATE -O0)
  endif()
  target_link_libraries(fuzz-${name} PRIVATE labbench_host labbench_kernels_dynamic)
endforeach()

# Short, as it holds sockets.
string(MD5 build_hash ${PROJECT_BINARY_DIR})
string(SUBSTRING ${build_hash} 0 8 build_hash)
set(cluster /tmp/labbench-k8s-${build_hash})

set(sanitized false)
if(LABBENCH_SANITIZERS)
  set(sanitized true)
endif()

add_executable(labbench-tests
  agent/checker_test.cpp
  agent/heat_test.cpp
  agent/machine_test.cpp
  agent/protocol_test.cpp
  agent/sensors_test.cpp
  analysis/compare_test.cpp
  analysis/metrics_test.cpp
  analysis/odd_records_test.cpp
  analysis/statistics_test.cpp
  analysis/tables_test.cpp
  end_to_end/audit_test.cpp
  end_to_end/bench.cpp
  end_to_end/bundle_test.cpp
  end_to_end/candidate_test.cpp
  end_to_end/cluster_test.cpp
  end_to_end/command_test.cpp
  end_to_end/compare_test.cpp
  end_to_end/emulate_test.cpp
  end_to_end/gbench_test.cpp
  end_to_end/gpu_test.cpp
  end_to_end/import_test.cpp
  end_to_end/install_test.cpp
  end_to_end/llama_test.cpp
  end_to_end/machine_state_test.cpp
  end_to_end/manual_test.cpp
  end_to_end/monitor_test.cpp
  end_to_end/onnx_test.cpp
  end_to_end/paper_test.cpp
  end_to_end/prefix_test.cpp
  end_to_end/resume_test.cpp
  end_to_end/run_test.cpp
  end_to_end/schema_test.cpp
  end_to_end/seeded_faults_test.cpp
  end_to_end/sensors_test.cpp
  end_to_end/ssh_test.cpp
  end_to_end/stranger_test.cpp
  end_to_end/vendors_test.cpp
  end_to_end/weights_test.cpp
  end_to_end/worker_faults_test.cpp
  end_to_end/workspace.cpp
  kernels/generate_test.cpp
  kernels/matrix_file_test.cpp
  kernels/number_format_test.cpp
  kernels/tensor_core_test.cpp
  src/devices_test.cpp
  src/plan_test.cpp
  src/resume_test.cpp
  src/scheduler_test.cpp
  src/validation_test.cpp
  support/h100_inputs.cpp
  support/models.cpp
  support/records.cpp
  support/scratch.cpp)
target_link_libraries(labbench-tests PRIVATE
  labbench_agent labbench_host labbench_kernels_dynamic GTest::gtest_main)
target_compile_definitions(labbench-tests PRIVATE
  LABBENCH_SOURCE="${PROJECT_SOURCE_DIR}" LABBENCH_BUILD="${PROJECT_BINARY_DIR}"
  LABBENCH_CLUSTER="${cluster}"
  LABBENCH_SANITIZED=${sanitized})
target_compile_options(labbench-tests PRIVATE -O0)
set_source_files_properties(support/h100_inputs.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
target_precompile_headers(labbench-tests PRIVATE <gtest/gtest.h> <filesystem> <algorithm>)
add_dependencies(labbench-tests labbench fake_openblas fake_nvml fake_onnxruntime disk_faults gallery power_supply relay unruly_agent videocore)
include(GoogleTest)
gtest_discover_tests(labbench-tests TEST_FILTER -Cluster* PROPERTIES TIMEOUT 400)
if(NOT LABBENCH_SANITIZERS)
  gtest_discover_tests(labbench-tests TEST_FILTER Cluster* PROPERTIES TIMEOUT 400 FIXTURES_REQUIRED cluster)
  add_test(NAME Cluster.Up COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/testbed/cluster-fixture.sh up ${cluster})
  add_test(NAME Cluster.Down COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/testbed/cluster-fixture.sh down ${cluster})
  set_tests_properties(Cluster.Up PROPERTIES FIXTURES_SETUP cluster)
  set_tests_properties(Cluster.Down PROPERTIES FIXTURES_CLEANUP cluster)
endif()

function(labbench_add_conformance name)
  add_test(NAME Conformance.${name} COMMAND ${ARGN})
  set_tests_properties(Conformance.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

labbench_add_conformance(Scalar labbench-conformance scalar)
if(NOT LABBENCH_SANITIZERS)
  labbench_add_conformance(OpenCl labbench-gpu-conformance opencl-cpu 120)
endif()
if(LABBENCH_CUDA_HEADERS AND NOT LABBENCH_SANITIZERS)
  add_subdirectory(fakes/cuda)
  labbench_add_conformance(FakeCuda labbench-gpu-conformance cuda 60)
  labbench_add_conformance(FakeEmulator labbench-gpu-conformance emulator)
  set_tests_properties(Conformance.FakeCuda Conformance.FakeEmulator PROPERTIES
    ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/fakes/cuda SKIP_RETURN_CODE 255)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  labbench_add_conformance(Neon labbench-conformance neon)
  return()
endif()
labbench_add_conformance(Avx2 labbench-conformance avx2 500)
if(LABBENCH_SANITIZERS)
  labbench_add_conformance(Avx512 labbench-conformance avx512)
  return()
endif()

set(conformance $<TARGET_FILE:labbench-conformance>)
labbench_add_conformance(Avx512 ${CMAKE_CURRENT_SOURCE_DIR}/testbed/avx512-run.sh ${conformance} avx512 60)
labbench_add_conformance(WithoutAvx2 qemu-x86_64 -cpu Nehalem ${conformance} scalar 20)

labbench_add_conformance(Arm32
  qemu-arm -cpu cortex-a7 ${PROJECT_BINARY_DIR}/agents-armhf/bin/labbench-conformance scalar 40)
labbench_add_conformance(Neon
  qemu-aarch64 -cpu cortex-a72 ${PROJECT_BINARY_DIR}/agents-aarch64/bin/labbench-conformance neon 150)
