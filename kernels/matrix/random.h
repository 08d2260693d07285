#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace labbench::kernels {

// A counter-based generator: SplitMix64's mixing function over a keyed counter. It uses integers
// only, so every machine draws the same values, and any of them can be drawn without the others.
class Random {
 public:
  // Different `stream`s of one seed are unrelated.
  constexpr Random(std::uint64_t seed, std::uint64_t stream)
      : key_(mix(mix(seed + kGolden) + stream * kGolden)) {}

  [[nodiscard]] constexpr std::uint64_t at(std::uint64_t counter) const {
    return mix(key_ + counter * kGolden);
  }

  constexpr std::uint64_t next() { return at(counter_++); }

  // Uniform on [0, bound), to within bound / 2^64.
  constexpr std::uint64_t below(std::uint64_t bound) { return high_product(next(), bound); }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  static constexpr std::uint64_t kGolden = 0x9E3779B97F4A7C15;

  static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  // 32-bit Arm has no 128-bit integer.
  static constexpr std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
    constexpr std::uint64_t kLow = 0xFFFFFFFF;
    const std::uint64_t first = (a >> 32) * (b & kLow) + ((a & kLow) * (b & kLow) >> 32);
    const std::uint64_t second = (a & kLow) * (b >> 32) + (first & kLow);
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
  }

  std::uint64_t key_;
  std::uint64_t counter_ = 0;
};

}  // namespace labbench::kernels
