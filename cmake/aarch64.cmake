# Cross-compiles for 64-bit Arm Linux with Debian's g++-aarch64-linux-gnu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# The compiler looks in /usr/include by itself, after the target's own headers. Saying so keeps
# CMake from putting that folder in front of them.
set(CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)
