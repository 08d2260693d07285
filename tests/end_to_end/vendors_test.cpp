#include <algorithm>

#include "tests/support/vendors.h"

#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

using Vendors = Workspace;

TEST_F(Vendors, EachRealLibraryPassesTheCheckInItsQuickestVariant) {
  SKIP_WITHOUT_VENDORS();
  write_sweep(
      "batch: [1, 7], sparsity: 60%, threads: [1, 2], rounds: 1, kernel: [openblas, blis, onednn, "
      "mkl, mkl-csr]",
      device_with_vendors());
  output_of("unset OPENBLAS_CORETYPE; labbench run");
  for (const Fields& row : rows_of("labbench export out")) {
    if (row.text("kernel").starts_with("mkl") && row.text("arch") != "x86_64") continue;
    ASSERT_EQ(row.text("status"), "ok") << row.text("detail");
    EXPECT_FALSE(contains(row.text("warnings"), "weak baseline"));
    const RunRecord record = record_of(row);
    const std::vector<Trial>& trials =
        std::get<GemmFacts>(record.measurements[0].facts->workload).trials.value();
    EXPECT_GE(trials.size(), 2U);
    EXPECT_TRUE(
        row.text("variant").starts_with(std::ranges::min(trials, {}, &Trial::quickest_ns).variant));
  }
}

TEST_F(Vendors, TheBestIsTheFastestOfEachProblemAndAMissingOneIsNamed) {
  SKIP_WITHOUT_VENDORS();
  write_sweep(
      "shape: 256x256, batch: 32, sparsity: [0, 99.9%], kernel: [sparse, openblas, mkl-csr, "
      "cublas], baseline: best-vendor",
      device_with_vendors());
  output_of("CUDA_VISIBLE_DEVICES= labbench run");
  for (const char* command :
       {"compare out", "compare out --baseline best-vendor", "report out --table speedup"}) {
    const std::vector<Fields> pairs = rows_of(std::string("labbench ") + command);
    ASSERT_EQ(pairs.size(), 2U) << command;
    for (const Fields& pair : pairs) {
      for (const Fields& vendor :
           rows_of("labbench export out --where status=ok --where sparsity=" +
                   to_text(pair.number("sparsity")))) {
        if (vendor.text("kernel") == "sparse") continue;
        EXPECT_LE(pair.number("baseline_time_s"), vendor.number("time_s") * (1 + 1e-9)) << command;
      }
    }
  }
  write_sweep("kernel: [dense, openblas, mkl]");
  output_of("labbench run");
  EXPECT_TRUE(
      exported().at("mkl").is("status", "ok") ||
      contains(output_of("labbench compare out --baseline best-vendor"), "no pairing with mkl"));
}

}  // namespace
}  // namespace labbench::test
