find_package(Threads REQUIRED)

# The agent uses its libraries as headers alone. It then links statically and cross-compiles with
# no packages of the target's architecture.
add_library(labbench_headers INTERFACE)
foreach(header hwy/highway.h nlohmann/json.hpp xxhash.h)
  string(MAKE_C_IDENTIFIER "LABBENCH_INCLUDE_${header}" folder)
  find_path(${folder} ${header} REQUIRED)
  target_include_directories(labbench_headers SYSTEM INTERFACE ${${folder}})
endforeach()
target_compile_definitions(labbench_headers INTERFACE XXH_INLINE_ALL)

if(LABBENCH_HOST)
  find_package(Boost 1.74 CONFIG REQUIRED)
  find_package(CLI11 CONFIG REQUIRED)
  find_package(fmt CONFIG REQUIRED)
  find_package(yaml-cpp CONFIG REQUIRED)
endif()
if(LABBENCH_HOST AND LABBENCH_TESTS)
  find_package(GTest CONFIG REQUIRED)
  find_package(benchmark CONFIG REQUIRED)
endif()
