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

// What the kernels that skip zeros share. X is cut into strips of columns, each packed to be
// contiguous, and W into bands of rows with about equal work, whose sums fit in L2. Threads share
// out the (strip, band) pairs, always in the same way, so that warm weights stay with their core.
class StripGemm : public Gemm {
 public:
  void run(const float* x, float* y) final;

 protected:
  StripGemm(const Csr& weights, std::size_t depth, const Setup& setup);

  // Sets sums[row of the band][strip width]. There is room for one spare row after the band's.
  virtual void multiply(std::size_t band, const float* strip, float* sums) const = 0;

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
  std::vector<Range> bands_;
  std::vector<Scratch> scratch_;
  std::shared_ptr<ThreadPool> pool_;
};

}  // namespace labbench::kernels
