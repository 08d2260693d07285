#pragma once

#include <filesystem>
#include <string>

#include "agent/protocol/descriptor.h"

namespace labbench::agent {

// Asks a Raspberry Pi's firmware as vcgencmd does, without the cost of starting that.
class PiMailbox {
 public:
  explicit PiMailbox(const std::filesystem::path& root);

  [[nodiscard]] bool is_open() const { return device_.get() >= 0; }
  // If it is not open: whether it is there all the same.
  [[nodiscard]] bool is_refused() const { return is_refused_; }

  // Empty if there is no reply.
  [[nodiscard]] std::string ask(const std::string& command) const;

 private:
  Descriptor device_;
  bool is_refused_ = false;
};

}  // namespace labbench::agent
