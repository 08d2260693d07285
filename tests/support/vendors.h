#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

// Where scripts/install-vendors has put the real libraries and programs.
#define SKIP_WITHOUT_VENDORS()                                     \
  if (!std::filesystem::exists(labbench::test::vendors() / "lib")) \
  GTEST_SKIP() << "scripts/install-vendors has not run"

namespace labbench::test {

inline std::filesystem::path vendors() {
  return std::filesystem::path(std::getenv("HOME")) / ".cache/labbench/vendors";
}

// For the top level of a sweep file.
inline std::string device_with_vendors() {
  return "roofs: off\ndevices: {local: {env: {LD_LIBRARY_PATH: " + (vendors() / "lib").string() +
         ", PATH: '" + (vendors() / "bin").string() + ":$PATH'}}}\n";
}

}  // namespace labbench::test
