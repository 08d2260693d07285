#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace labbench {

// At most that many bytes, and never a part of a character.
inline std::string cut_to(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80) --bytes;
  return std::string(text.substr(0, bytes));
}

// For a stranger's text in a message or a caption.
inline std::string abridged(std::string_view text) {
  constexpr std::size_t kMostBytes = 300;
  return cut_to(text, kMostBytes) + (text.size() > kMostBytes ? "..." : "");
}

}  // namespace labbench
