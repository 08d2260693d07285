# Uses an installed labbench. If it is not in a usual place, add -DCMAKE_PREFIX_PATH=PREFIX.
cmake_minimum_required(VERSION 3.22)
project(uses_labbench LANGUAGES C CXX)
find_package(labbench 0.1 REQUIRED)

add_executable(multiply multiply.cpp)
target_link_libraries(multiply PRIVATE labbench::kernels)

add_library(mine MODULE ../candidate/mine.c)
target_link_libraries(mine PRIVATE labbench::candidate)
