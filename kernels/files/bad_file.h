#pragma once

#include <stdexcept>

namespace labbench::kernels {

// A file cannot be opened, or breaks its format. The message names the file and the place.
struct BadFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace labbench::kernels
