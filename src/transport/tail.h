#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "agent/protocol/text.h"

namespace labbench {

// The last of a stream of text, for messages.
class Tail {
 public:
  void add(std::string_view text) {
    constexpr std::size_t kMostBytes = 600;
    text_ += text;
    if (text_.size() > kMostBytes) text_.erase(0, text_.size() - kMostBytes);
  }

  // Without the white space at its end.
  std::string take() {
    text_ = trimmed(text_);
    return std::exchange(text_, {});
  }

 private:
  std::string text_;
};

}  // namespace labbench
