#pragma once

#include "kernels/cpu/simd/vector.h"

namespace labbench::kernels {
namespace {

// kRows x kVectors vectors of sums, meant to live in registers.
template <size_t kRows, size_t kVectors, class D = Tag>
struct Tile {
  static constexpr size_t kStep = hn::MaxLanes(D());
  hn::Vec<D> sums[kRows][kVectors];

  template <class Body>
  HWY_INLINE static void for_each(const Body& body) {
    LABBENCH_UNROLLED
    for (size_t row = 0; row < kRows; ++row) {
      LABBENCH_UNROLLED
      for (size_t at = 0; at < kVectors; ++at) body(row, at);
    }
  }

  HWY_INLINE void clear() {
    for_each([&](size_t row, size_t at) { sums[row][at] = hn::Zero(D()); });
  }

  // `address_of(row)` says where a row lies in memory.
  template <class Address>
  HWY_INLINE void load(const Address& address_of) {
    for_each([&](size_t row, size_t at) {
      sums[row][at] = hn::LoadU(D(), address_of(row) + at * kStep);
    });
  }

  template <class Address>
  HWY_INLINE void store(const Address& address_of) const {
    LABBENCH_UNROLLED
    for (size_t row = 0; row < kRows; ++row) {
      float* const to = address_of(row);
      LABBENCH_UNROLLED
      for (size_t at = 0; at < kVectors; ++at) hn::StoreU(sums[row][at], D(), to + at * kStep);
    }
  }

  // The next link of one row's chains.
  HWY_INLINE void add(size_t row, float weight, const float* x) {
    const auto factor = hn::Set(D(), weight);
    LABBENCH_UNROLLED
    for (size_t at = 0; at < kVectors; ++at) {
      sums[row][at] = fused(factor, hn::LoadU(D(), x + at * kStep), sums[row][at]);
    }
  }

  // The next link of every row's chains, from one row of X.
  template <class Weight>
  HWY_INLINE void add_to_all(const Weight& weight_of, const float* x) {
    LABBENCH_UNROLLED
    for (size_t row = 0; row < kRows; ++row) add(row, weight_of(row), x);
  }

  template <class Scale>
  HWY_INLINE void scale(const Scale& scale_of) {
    for_each([&](size_t row, size_t at) {
      sums[row][at] = hn::Mul(sums[row][at], hn::Set(D(), scale_of(row)));
    });
  }
};

// Spreads the prefetches of a range evenly over the steps of a loop, so that they never fill the
// miss queue and stall it.
class Prefetcher {
 public:
  HWY_INLINE Prefetcher(Upcoming range, size_t steps)
      : address_(reinterpret_cast<std::uintptr_t>(range.data)),
        stride_(steps == 0 ? 0 : (range.bytes + steps - 1) / steps) {}

  HWY_INLINE void touch(size_t offset_bytes = 0) const { prefetch(address_ + offset_bytes); }
  HWY_INLINE void touch_for_l2() const { prefetch<2>(address_); }
  HWY_INLINE void advance() { address_ += stride_; }

 private:
  std::uintptr_t address_;
  size_t stride_;
};

}  // namespace
}  // namespace labbench::kernels
