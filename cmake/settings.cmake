set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include_directories(${PROJECT_SOURCE_DIR})

# The same bits everywhere: only an explicit fma may fuse.
add_compile_options(-ffp-contract=off)
# The agent's hash goes into records, so it should not depend on where it was built.
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_compile_definitions(_FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -Wno-psabi)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # false alarms inside std::string
endif()
if(LABBENCH_WERROR)
  add_compile_options(-Werror)
endif()
if(LABBENCH_SANITIZERS)
  add_compile_options(-fsanitize=${LABBENCH_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LABBENCH_SANITIZERS})
endif()
if(LABBENCH_SANITIZERS AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # It takes several times as long to optimise what it has instrumented. It also warns of the fences
  # in Boost.Asio, which only one thread uses here.
  set(LABBENCH_PLAIN_OPTIONS -O0 -Wno-error=tsan)
  # Every agent hashes its own file, which is then over 100 MB.
  set(LABBENCH_HASH_OPTIONS -O2 -fno-sanitize=all)
endif()

# For code that is never timed, where the build's length matters more than the last tenth of speed.
# Further arguments are headers to precompile along with the usual ones.
function(labbench_plain_code target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1> ${LABBENCH_PLAIN_OPTIONS})
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map>
    <memory> <optional> <set> <span> <string> <variant> <vector> ${ARGN})
endfunction()
