#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string_view>

// Parsing can take a thousand times the memory of the text, and printing recurses. So text from a
// device or a stranger is sized up first.
namespace labbench::json {

struct Size {
  int depth = 0;
  std::uint64_t bytes = 0;  // at most, for the document and the structs that are read from it
};

inline Size size_of(std::string_view text) {
  constexpr int kLargestStruct = 2048;
  Size size{.bytes = 3 * std::uint64_t{text.size()}};
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '{': size.bytes += kLargestStruct; [[fallthrough]];
      case '[':
        size.bytes += 128;
        size.depth = std::max(size.depth, ++depth);
        break;
      case '}':
      case ']': depth = std::max(depth - 1, 0); break;
      case ',': size.bytes += 48; break;
      case '"':
        size.bytes += 96;
        for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
        break;
      default: break;
    }
  }
  return size;
}

inline Size require_modest(std::string_view text) {
  const Size size = size_of(text);
  if (size.depth > 100) throw std::runtime_error("its JSON is nested over 100 deep");
  if (size.bytes > 1 << 30) throw std::runtime_error("its JSON could take over 1 GiB to read");
  return size;
}

}  // namespace labbench::json
