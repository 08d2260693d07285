#include "kernels/files/safetensors.h"
#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

class Weights : public Workspace {
 protected:
  static constexpr const char* kBanner = "%%MatrixMarket matrix coordinate real general\n";

  void SetUp() override {
    folder.write("m/a.mtx",
                 std::string(kBanner) + "2 4 4\n1 1 1e-40\n1 2 1e-41\n2 3 -9e20\n2 4 3\n");
    folder.write("m/deep/B.smtx", "3, 2, 3\n0 2 2 3\n0 1 1\n");
  }
};

TEST_F(Weights, AGlobIsAnAxisAndEveryKernelGivesTheSameBits) {
  write_sweep(
      "weights: 'm/**/*mtx', batch: 3, rounds: 1, kernel: [dense, csr, sparse, fp8, sparse-fp8, "
      "openblas]");
  output_of("labbench run");
  for (const std::string name : {"m/a.mtx", "m/deep/B.smtx"}) {
    const std::vector<Fields> rows = rows_of("labbench export out --where weights=" + name);
    ASSERT_EQ(rows.size(), 6U);
    EXPECT_EQ(rows[0].text("shape"), name == "m/a.mtx" ? "2x4" : "3x2");
    EXPECT_EQ(rows[0].number("sparsity"), 0.5);
    EXPECT_EQ(rows[1].text("output_sha256"), rows[0].text("output_sha256"));
    EXPECT_EQ(rows[2].text("output_sha256"), rows[0].text("output_sha256"));
    EXPECT_EQ(rows[4].text("output_sha256"), rows[3].text("output_sha256"));
  }
}

TEST_F(Weights, SparsityPrunesAndNeverClaimsLessThanTheFileHas) {
  write_sweep("weights: m/a.mtx, sparsity: [0, 25%, 75%], kernel: sparse");
  output_of("labbench run");
  const std::vector<Fields> rows = rows_of("labbench export out");
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].integer("nnz"), 4);
  EXPECT_EQ(rows[1].integer("nnz"), 2);
}

TEST_F(Weights, APatternIsRefusedWhereItsSparsityWouldBeWrongAndZerosAreAllSparse) {
  write_sweep("weights: m/a.mtx, pattern: '2:4'");
  EXPECT_TRUE(contains(sh("labbench plan").err, "50% zeros already"));
  folder.write("zeros.mtx", std::string(kBanner) + "2 4 0\n");
  write_sweep("weights: zeros.mtx, kernel: [dense, csr, sparse]");
  output_of("labbench run && labbench report out --format html");
  EXPECT_EQ(exported().at("sparse").number("sparsity"), 1);
}

TEST_F(Weights, TheIdFollowsTheContentAndNotTheName) {
  const auto id_of = [&](const std::string& name) {
    write_sweep("weights: " + name);
    return rows_of("labbench plan").at(0).text("id");
  };
  const std::string first = id_of("m/a.mtx");
  output_of("mv m/a.mtx moved.mtx");
  EXPECT_EQ(id_of("moved.mtx"), first);
  output_of("sed -i 's/ 3$/ 4/' moved.mtx");
  EXPECT_NE(id_of("moved.mtx"), first);
}

TEST_F(Weights, AHugeSparseMatrixIsExpandedOnlyForADenseKernel) {
  folder.write("huge.mtx", std::string(kBanner) + "1000000 1000000 2\n1 1000000 2\n999999 7 3\n");
  write_sweep("weights: huge.mtx, rounds: 1, kernel: [sparse, csr, sparse-fp8, dense]");
  output_of("labbench run");
  const auto rows = exported();
  EXPECT_EQ(rows.at("sparse").integer("nnz"), 2);
  EXPECT_EQ(rows.at("sparse").text("output_sha256"), rows.at("csr").text("output_sha256"));
  EXPECT_TRUE(contains(rows.at("dense").text("detail"), "of memory"));
}

TEST_F(Weights, TheyReachADeviceThatHasNoFilesOfTheHost) {
  write_sweep(
      "weights: m/a.mtx, kernel: sparse",
      "roofs: off\ndevices: {far: {command: [env], workdir: " + folder.path().string() + "}}");
  output_of("labbench run");
  EXPECT_EQ(exported().at("sparse").integer("nnz"), 4);
}

TEST_F(Weights, ABadFileIsRefusedBeforeAnythingRuns) {
  folder.write("bad.mtx", std::string(kBanner) + "1 1 1\n1 1 x\n");
  for (const auto& [settings, message] :
       {std::pair{"weights: bad.mtx", "bad.mtx:3:5: expected a number"},
        {"weights: '*.npy'", "no file matches"},
        {"weights: gone.npy", "gone.npy: No such file"},
        {"weights: m/a.mtx, shape: 2x4", "either `weights` or `shape`"}}) {
    write_sweep(settings);
    const Finished finished = sh("labbench run");
    EXPECT_EQ(finished.status, 2);
    EXPECT_TRUE(contains(finished.err, message));
  }
}

// Reading the header again for each would outlast the limit on a test.
TEST_F(Weights, AGlobTakesThousandsOfTensorsEachFromItsOwnFile) {
  const std::vector<std::uint8_t> ones{0x38, 0x38};
  for (const std::size_t columns : {1U, 2U}) {
    std::vector<kernels::TensorToWrite> tensors;
    for (int at = 0; at < (columns == 1 ? 30'000 : 10); ++at) {
      tensors.push_back({"t" + std::to_string(at),
                         kernels::tensor_core::Encoding::e4m3,
                         {1, columns},
                         {ones.data(), columns}});
    }
    kernels::write_safetensors(folder.path() / (std::to_string(columns) + ".safetensors"), tensors);
  }
  write_sweep("weights: '*.safetensors:t*7'");
  const std::vector<Fields> rows = rows_of("labbench plan --where weights=2.safetensors:t7");
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0].text("shape"), "1x2");
}

TEST_F(Weights, AFileTooLargeForTheHostsMemoryIsNamed) {
  if (LABBENCH_SANITIZED) GTEST_SKIP() << "sanitizers cannot run under an address-space limit";
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (32768, 32768)}";
  folder.write("big.npy",
               std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header);
  write_sweep("weights: big.npy");
  const Finished plan = sh("truncate -s +4G big.npy; ulimit -v 2000000; labbench plan");
  EXPECT_EQ(plan.status, 2);
  EXPECT_TRUE(contains(plan.err, "big.npy: this host has not enough memory"));
}

}  // namespace
}  // namespace labbench::test
