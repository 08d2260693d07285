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
  static SharedFloats create(std::size_t count) { return create_in(empty_file(), count); }
  // For memory that the other side may come to need.
  static Descriptor empty_file();
  static SharedFloats create_in(Descriptor file, std::size_t count);

  SharedFloats(Descriptor file, bool writable);

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] std::span<float> span() const {
    return {static_cast<float*>(mapping_.get()), mapping_.get_deleter().bytes / sizeof(float)};
  }

 private:
  Descriptor file_;
  std::unique_ptr<void, kernels::Unmap> mapping_;
};

}  // namespace labbench::agent
