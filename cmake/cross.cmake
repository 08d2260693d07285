# Cross-compiles the agent for LABBENCH_ARCH: x86_64, aarch64 or armhf. It uses Debian's compiler,
# or LABBENCH_SYSROOT_CXX, which brings a C library of its own.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${LABBENCH_ARCH})
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES LABBENCH_ARCH LABBENCH_SYSROOT_CXX)
if(LABBENCH_SYSROOT_CXX)
  set(CMAKE_CXX_COMPILER ${LABBENCH_SYSROOT_CXX})
  set(CMAKE_CXX_FLAGS_INIT "-idirafter /usr/include")
elseif(LABBENCH_ARCH STREQUAL "armhf")
  set(CMAKE_CXX_COMPILER arm-linux-gnueabihf-g++)
  # A Raspberry Pi 2 or later. VFPv4 has the fused multiply-add, and Highway names __fp16.
  set(CMAKE_CXX_FLAGS_INIT "-march=armv7-a+vfpv4 -mfp16-format=ieee")
else()
  set(CMAKE_CXX_COMPILER ${LABBENCH_ARCH}-linux-gnu-g++)
endif()
# The compiler looks in /usr/include for the header-only libraries, after the target's own headers.
# Saying so keeps CMake from putting that folder in front of them.
set(CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)
