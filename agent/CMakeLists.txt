add_library(labbench_protocol STATIC
  protocol/channel.cpp
  protocol/descriptor.cpp
  protocol/fields.cpp
  protocol/file_hashes.cpp
  protocol/gemm_spec.cpp
  protocol/llama_bench.cpp
  protocol/messages.cpp
  protocol/model_spec.cpp
  protocol/sha256.cpp
  protocol/units.cpp)
target_link_libraries(labbench_protocol PUBLIC labbench_headers labbench_kernels)
labbench_plain_code(labbench_protocol)
set_source_files_properties(protocol/sha256.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>;${LABBENCH_HASH_OPTIONS}" SKIP_PRECOMPILE_HEADERS ON)
target_compile_definitions(labbench_protocol PUBLIC
  LABBENCH_VERSION="${PROJECT_VERSION}" LABBENCH_ARCH="${CMAKE_SYSTEM_PROCESSOR}")

add_library(labbench_agent STATIC
  heat/bench.cpp
  heat/fingerprints.cpp
  heat/heat.cpp
  heat/runner.cpp
  heat/waves.cpp
  heat/worker.cpp
  host_link.cpp
  probe/cgroup.cpp
  probe/machine.cpp
  probe/topology.cpp
  sensors/cpu_files.cpp
  sensors/hwmon.cpp
  sensors/nvml.cpp
  sensors/rapl.cpp
  sensors/raspberry_pi.cpp
  sensors/sampler.cpp
  sensors/sensors.cpp
  server.cpp
  state/cpufreq.cpp
  state/journal.cpp
  system/affinity.cpp
  system/cache_flush.cpp
  system/child_process.cpp
  system/files.cpp
  system/guardian.cpp
  system/http.cpp
  system/machine_lock.cpp
  system/orphans.cpp
  system/page_cache.cpp
  system/pi_mailbox.cpp
  system/private_folder.cpp
  system/program.cpp
  system/shared_memory.cpp
  system/this_process.cpp
  system/thread_census.cpp
  system/variables.cpp
  workloads/command/command.cpp
  workloads/gemm/caller.cpp
  workloads/gemm/checker.cpp
  workloads/gemm/cpu_stage.cpp
  workloads/gemm/gpu_stage.cpp
  workloads/gemm/problem.cpp
  workloads/gemm/replay_probes.cpp
  workloads/gemm/runner.cpp
  workloads/gemm/worker.cpp
  workloads/llama/bench_session.cpp
  workloads/llama/options.cpp
  workloads/llama/runner.cpp
  workloads/llama/server_session.cpp
  workloads/model.cpp
  workloads/onnx/api.cpp
  workloads/onnx/inputs.cpp
  workloads/onnx/network.cpp
  workloads/onnx/runner.cpp
  workloads/onnx/worker.cpp
  workloads/roof/gpu_probes.cpp
  workloads/roof/probes.cpp
  workloads/roof/roof.cpp
  workloads/workloads.cpp
  wrappers/conditioned.cpp
  wrappers/metered.cpp)
target_link_libraries(labbench_agent PUBLIC labbench_protocol labbench_kernels)
labbench_plain_code(labbench_agent)
# Every call is checked, so this has to be vectorised.
set_source_files_properties(workloads/gemm/checker.cpp PROPERTIES
  COMPILE_OPTIONS $<IF:$<CONFIG:Release>,-O3,-O1> SKIP_PRECOMPILE_HEADERS ON)

add_library(labbench_agent_main OBJECT main.cpp)
target_link_libraries(labbench_agent_main PUBLIC labbench_agent)

# One source, linked twice. Sanitizers cannot be linked statically.
set(linkages dynamic static)
if(LABBENCH_SANITIZERS)
  set(linkages dynamic)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "armhf")
  set(linkages static)
endif()
add_custom_target(labbench-agents)
foreach(linkage ${linkages})
  set(agent labbench-agent-${linkage})
  add_executable(${agent})
  target_link_libraries(${agent} PRIVATE labbench_agent_main labbench_kernels_${linkage})
  if(linkage STREQUAL "dynamic")
    target_sources(${agent} PRIVATE system/counted_threads.cpp)
  endif()
  if(NOT LABBENCH_SANITIZERS)
    target_link_options(${agent} PRIVATE -static-libstdc++ -static-libgcc $<$<CONFIG:Release>:-s>)
  endif()
  # Arm kernels have pages of up to 64 KiB, and the 32-bit linker assumes 4.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(arm|aarch64)")
    target_link_options(${agent} PRIVATE LINKER:-z,max-page-size=65536)
  endif()
  set_target_properties(${agent} PROPERTIES
    OUTPUT_NAME labbench-agent-${CMAKE_SYSTEM_PROCESSOR}-${linkage}
    RUNTIME_OUTPUT_DIRECTORY ${LABBENCH_AGENT_FOLDER})
  add_dependencies(labbench-agents ${agent})
endforeach()
