#include <cstring>

#include "kernels/files/safetensors.h"
#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

using kernels::tensor_core::Encoding;

class Emulate : public Workspace {
 protected:
  // 16 * 16 + 1 * 2^-6, of which only Blackwell keeps the second product.
  void write_inputs(Encoding a_encoding = Encoding::e4m3, std::uint64_t b_depth = 2) const {
    const std::vector<std::uint8_t> a{0x58, 0x38};
    const std::vector<std::uint8_t> b{0x58, 0x08};
    const std::vector<kernels::TensorToWrite> tensors{
        {"a", a_encoding, {1, 2 / bytes_of(a_encoding)}, a},
        {"b", Encoding::e4m3, {2 / b_depth, b_depth}, b}};
    kernels::write_safetensors(folder.path() / "in.safetensors", tensors);
  }

  [[nodiscard]] Finished emulate(const std::string& options) const {
    return sh("labbench emulate in.safetensors --output out.safetensors " + options);
  }

  [[nodiscard]] std::uint32_t d_for(const std::string& options) const {
    EXPECT_EQ(emulate(options).status, 0) << options;
    const auto bytes = kernels::SafetensorsReader(folder.path() / "out.safetensors").read("d");
    std::uint32_t code = 0;
    std::memcpy(&code, bytes.data(), bytes.size());
    return code;
  }
};

TEST_F(Emulate, WritesTheBitsOfTheNamedGpuInEachFormat) {
  write_inputs();
  EXPECT_EQ(d_for("--gpu h100-pcie"), 0x43800000U);
  EXPECT_EQ(d_for("--gpu B200 --accumulate fast --splits 3"), 0x43800200U);
  EXPECT_EQ(d_for("--gpu h100-pcie --scale-a 0.5 --scale-b=-0x1p-3 --dtype bf16"), 0xC180U);
  EXPECT_EQ(d_for("--gpu h100-pcie --scale-a 1e3 --dtype fp16"), 0x7C00U);
  EXPECT_EQ(d_for("--gpu h100-pcie --scale-out 4 --dtype e4m3"), 0x7EU);
}

TEST_F(Emulate, SaysWhenNoRecordingsBackTheRules) {
  write_inputs();
  EXPECT_FALSE(contains(emulate("--gpu h100-pcie").err, "warning"));
  EXPECT_TRUE(contains(emulate("--gpu h200").err, "not backed by recordings"));
  EXPECT_TRUE(contains(read_file(folder.path() / "out.safetensors"), "not backed by recordings"));
}

TEST_F(Emulate, BadInputIsNamedAndLeavesTheOutputAlone) {
  folder.write("out.safetensors", "earlier");
  const auto expect_refusal = [&](const std::string& options, const std::string& message) {
    const Finished finished = emulate("--gpu h100-pcie " + options);
    EXPECT_EQ(finished.status, 2) << message;
    EXPECT_TRUE(contains(finished.err, message));
  };
  expect_refusal("", "in.safetensors");
  folder.write("in.safetensors", "this is no such file");
  expect_refusal("", "not a safetensors file");
  write_inputs(Encoding::bf16);
  expect_refusal("", "convert it to F8_E4M3");
  write_inputs(Encoding::e4m3, 1);
  expect_refusal("", "b must be N x K");
  write_inputs();
  expect_refusal("--dtype e5m2", "no e5m2 output");
  expect_refusal("--scale-a half", "--scale-a must be a number");
  expect_refusal("--splits 0", "--splits");
  std::filesystem::resize_file(folder.path() / "in.safetensors",
                               std::filesystem::file_size(folder.path() / "in.safetensors") - 1);
  expect_refusal("", "cut short");
  EXPECT_EQ(read_file(folder.path() / "out.safetensors"), "earlier");
}

TEST_F(Emulate, TheParityTableShowsHowFarGenerationsDiffer) {
  write_sweep(
      "shape: 70x1000, batch: 5, rounds: 1, kernel: [tensorcore-ada, tensorcore-hopper, "
      "tensorcore-blackwell]");
  EXPECT_TRUE(
      contains(output_of("labbench run --table parity"), "emulating b200; the whole-GEMM rules"));
  const auto rows = exported();
  EXPECT_NE(rows.at("tensorcore-ada").text("output_sha256"),
            rows.at("tensorcore-hopper").text("output_sha256"));
  EXPECT_GT(rows.at("tensorcore-hopper").number("rel_error"), 2e-5);
  EXPECT_LT(rows.at("tensorcore-blackwell").number("rel_error"), 1e-6);
}

}  // namespace
}  // namespace labbench::test
