#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "agent/protocol/descriptor.h"
#include "kernels/matrix/buffer.h"

namespace labbench::agent {

// Floats that the agent and its workers both see. They have no name, so nothing can be left behind.
class SharedFloats {
 public:
  static SharedFloats create(std::size_t count);
  static SharedFloats attach(int descriptor, bool writable);

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] std::span<float> span() const {
    return {static_cast<float*>(mapping_.get()), mapping_.get_deleter().bytes / sizeof(float)};
  }

 private:
  SharedFloats(Descriptor file, bool writable);

  Descriptor file_;
  std::unique_ptr<void, kernels::Unmap> mapping_;
};

}  // namespace labbench::agent
