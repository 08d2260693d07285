#pragma once

#include <cstddef>
#include <vector>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/kernel.h"
#include "kernels/matrix/arithmetic.h"
#include "kernels/matrix/buffer.h"
#include "kernels/matrix/csr.h"

namespace labbench::kernels {

// Cuts `count` items into `parts` of about equal work. `work_before` takes an item, or `count`.
template <class Work>
std::vector<Range> balanced_shares(std::size_t count, std::size_t parts, const Work& work_before) {
  std::vector<Range> shares;
  for (std::size_t part = 1, item = 0; part <= parts; ++part) {
    const std::size_t begin = item;
    while (std::uint64_t{work_before(item)} * parts < std::uint64_t{work_before(count)} * part)
      ++item;
    shares.push_back({begin, item});
  }
  return shares;
}

// For sparse weights, with vectors along the batch. X is cut into strips of columns, and W into
// bands of rows with about equal work, whose sums fit in L2. Threads share out the (strip, band)
// pairs, always in the same way, so that warm weights stay with their core.
class StripGemm : public Gemm {
 public:
  void run(const float* x, float* y) final;

 protected:
  StripGemm(const Csr& weights, const StripRoutines& strip, const Setup& setup);

  // Writes the band's rows of `strip.y`, which may be `sums`: room for [row][strip width].
  virtual void multiply(std::size_t band, const StripOperands& strip, float* sums) const = 0;

  [[nodiscard]] const StripRoutines& strip_routines() const { return strip_; }
  [[nodiscard]] const std::vector<Range>& bands() const { return bands_; }

 private:
  struct Scratch {
    Buffer<float> strip;
    Buffer<float> sums;
  };

  const Routines& routines_;
  std::size_t depth_;
  std::size_t batch_;
  StripRoutines strip_;
  std::size_t strips_;
  bool packs_;  // also the strips that are whole
  std::vector<Range> bands_;
  std::vector<Scratch> scratch_;
  std::shared_ptr<ThreadPool> pool_;
};

}  // namespace labbench::kernels
