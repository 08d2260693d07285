# A target agents-<arch> for each architecture. A full build makes those that it has a compiler for.
# Sets LABBENCH_AGENTS to the files that are to be installed.
include(ExternalProject)

function(labbench_cross_build name arch folder)
  ExternalProject_Add(${name}
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    BINARY_DIR ${PROJECT_BINARY_DIR}/${name}
    CMAKE_ARGS --toolchain ${PROJECT_SOURCE_DIR}/cmake/cross.cmake -DLABBENCH_ARCH=${arch}
               -DLABBENCH_HOST=OFF -DLABBENCH_AGENT_FOLDER=${folder}
               -DLABBENCH_WERROR=${LABBENCH_WERROR} -DLABBENCH_CUDA=${LABBENCH_CUDA} ${ARGN}
    LIST_SEPARATOR ,
    BUILD_ALWAYS ON
    USES_TERMINAL_BUILD ON
    INSTALL_COMMAND ""
    EXCLUDE_FROM_ALL ON)
endfunction()

add_custom_target(all-agents ALL)
foreach(arch x86_64 aarch64 armhf)
  if(arch STREQUAL CMAKE_SYSTEM_PROCESSOR)
    add_custom_target(agents-${arch})
    add_dependencies(agents-${arch} labbench-agents)
    set(LABBENCH_CXX_${arch} ${CMAKE_CXX_COMPILER})
  else()
    labbench_cross_build(agents-${arch} ${arch} ${LABBENCH_AGENT_FOLDER}
                         -DLABBENCH_TESTS=${LABBENCH_TESTS} -DLABBENCH_CUDA_ARCHITECTURES=)
    string(REPLACE armhf-linux-gnu arm-linux-gnueabihf compiler ${arch}-linux-gnu-g++)
    find_program(LABBENCH_CXX_${arch} ${compiler})
  endif()
  if(NOT LABBENCH_CXX_${arch} OR LABBENCH_SANITIZERS)
    list(APPEND LABBENCH_ABSENT_AGENTS ${arch})
    continue()
  endif()
  add_dependencies(all-agents agents-${arch})
  list(APPEND LABBENCH_AGENTS ${LABBENCH_AGENT_FOLDER}/labbench-agent-${arch}-static)
  if(arch STREQUAL "armhf")
    continue()
  endif()

  # Only the dynamic agent meets the device's glibc.
  set(folder ${LABBENCH_AGENT_FOLDER})
  set(compiler ${LABBENCH_OLD_GLIBC_TOOLCHAIN}/bin/${arch}-conda-linux-gnu-g++)
  if(LABBENCH_OLD_GLIBC_TOOLCHAIN AND EXISTS ${compiler})
    set(folder ${PROJECT_BINARY_DIR}/old-glibc)
    list(JOIN LABBENCH_CUDA_ARCHITECTURES , gpus)
    labbench_cross_build(old-glibc-${arch} ${arch} ${folder} -DLABBENCH_SYSROOT_CXX=${compiler}
                         -DLABBENCH_CUDA_ARCHITECTURES=${gpus})
    add_dependencies(all-agents old-glibc-${arch})
  endif()
  list(APPEND LABBENCH_AGENTS ${folder}/labbench-agent-${arch}-dynamic)
endforeach()
