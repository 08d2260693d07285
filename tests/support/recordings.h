#pragma once

#include <cstdlib>
#include <string>

#include "agent/protocol/text.h"
#include "tests/support/scratch.h"

// The output of real devices, from the folder that LABBENCH_TEST_DATA names.
#define SKIP_WITHOUT_RECORDINGS()                   \
  if (std::getenv("LABBENCH_TEST_DATA") == nullptr) \
  GTEST_SKIP() << "LABBENCH_TEST_DATA is not "      \
                  "set"

namespace labbench::test {

inline std::string recording(const char* name) {
  return read_file(std::filesystem::path(std::getenv("LABBENCH_TEST_DATA")) / "devices" / name);
}

// From lines like "/sys/a/b:value", in which only a folder's name can hold a colon.
inline void write_listing(const Scratch& root, const std::string& listing) {
  for (const std::string_view line : split(listing, '\n')) {
    const std::size_t colon = line.rfind(':');
    root.write(line.substr(1, colon - 1), line.substr(colon + 1));
  }
}

}  // namespace labbench::test
