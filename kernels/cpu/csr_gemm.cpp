// The baseline for `sparse`: plain CSR, a row at a time, with everything that helps and leaves the
// format alone: packed strips of X, sums in registers, and threads balanced by non-zeros.

#include <utility>

#include "kernels/cpu/cpu_kernels.h"
#include "kernels/cpu/strip_gemm.h"

namespace labbench::kernels {
namespace {

class CsrGemm final : public StripGemm {
 public:
  CsrGemm(Csr weights, const StripRoutines& strip, const Setup& setup)
      : StripGemm(weights, strip, setup), weights_(std::move(weights)) {}

  [[nodiscard]] Footprint footprint() const override {
    const std::uint64_t nonzeros = weights_.nonzeros();
    return {nonzeros, nonzeros * (sizeof(float) + sizeof(std::uint32_t)) +
                          weights_.row_start.size() * sizeof(std::size_t)};
  }

 private:
  void multiply(std::size_t band, const StripOperands& strip, float* /*sums*/) const override {
    const Range rows = bands()[band];
    strip_routines().csr({.row_start = &weights_.row_start[rows.begin],
                          .rows = rows.end - rows.begin,
                          .columns = weights_.columns.data(),
                          .values = weights_.values.data(),
                          .strip = strip});
  }

  Csr weights_;
};

}  // namespace

std::unique_ptr<Gemm> prepare_csr_gemm(MatrixView weights, const Setup& setup) {
  const Routines& routines = routines_for(setup.isa);
  return std::make_unique<CsrGemm>(
      Csr(weights), routines.strip_for(even_piece(setup.batch, kMostStripVectors * routines.lanes)),
      setup);
}

}  // namespace labbench::kernels
