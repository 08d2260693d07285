# A target agents-<arch> for each architecture. They are built only on request, or for the tests.
include(ExternalProject)
foreach(arch x86_64 aarch64 armhf)
  if(arch STREQUAL CMAKE_SYSTEM_PROCESSOR)
    add_custom_target(agents-${arch})
    add_dependencies(agents-${arch} labbench-agents)
    continue()
  endif()
  ExternalProject_Add(agents-${arch}
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    BINARY_DIR ${PROJECT_BINARY_DIR}/${arch}
    CMAKE_ARGS --toolchain ${PROJECT_SOURCE_DIR}/cmake/cross.cmake -DLABBENCH_ARCH=${arch}
               -DLABBENCH_HOST=OFF -DLABBENCH_AGENT_FOLDER=${LABBENCH_AGENT_FOLDER}
               -DLABBENCH_TESTS=${LABBENCH_TESTS} -DLABBENCH_WERROR=${LABBENCH_WERROR}
               -DLABBENCH_CUDA=${LABBENCH_CUDA} -DLABBENCH_CUDA_ARCHITECTURES=
    BUILD_ALWAYS ON
    USES_TERMINAL_BUILD ON
    INSTALL_COMMAND ""
    EXCLUDE_FROM_ALL ON)
endforeach()
