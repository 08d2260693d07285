#pragma once

#include <cstddef>

namespace labbench::kernels {

constexpr std::size_t ceil_div(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit;
}

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return ceil_div(value, unit) * unit;
}

// The size of the fewest equal pieces, none above `limit`, that cover `total`.
constexpr std::size_t even_piece(std::size_t total, std::size_t limit) {
  return ceil_div(total, ceil_div(total, limit));
}

struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Part `part` of [0, count) cut into `parts` ranges whose sizes differ by one at most.
constexpr Range share(std::size_t count, std::size_t parts, std::size_t part) {
  const auto edge = [&](std::size_t at) {
    return static_cast<std::size_t>(1ULL * count * at / parts);
  };
  return {edge(part), edge(part + 1)};
}

}  // namespace labbench::kernels
