cmake_minimum_required(VERSION 3.22)
project(labbench VERSION 0.1.0 LANGUAGES CXX)

option(LABBENCH_HOST "Build the labbench command, and not only the agents" ON)
option(LABBENCH_TESTS "Build the tests and the kernel benchmarks" OFF)
option(LABBENCH_WERROR "Treat compiler warnings as errors" OFF)
set(LABBENCH_SANITIZERS "" CACHE STRING "The value of -fsanitize=, or empty")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(kernels)
add_subdirectory(agent)
