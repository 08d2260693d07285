#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "agent/protocol/sha256.h"
#include "kernels/matrix/random.h"
#include "kernels/tensor_core/fp8_gemm.h"
#include "tests/support/h100_inputs.h"
#include "tests/support/recordings.h"

namespace labbench::test {
namespace {

using namespace kernels::tensor_core;
using Codes = std::vector<std::uint32_t>;

std::filesystem::path recordings() {
  return std::filesystem::path(std::getenv("LABBENCH_TEST_DATA")) / "tensor-core";
}

Codes hex_words(std::string_view text) {
  Codes codes;
  for (const std::string_view word : split(trimmed(text), ' '))
    codes.push_back(std::stoul(std::string(word), nullptr, 16));
  return codes;
}

std::string unzipped(const std::filesystem::path& file) {
  const Scratch folder;
  std::filesystem::copy_file(file, folder.path() / "text.gz");
  EXPECT_EQ(std::system(("gzip -d " + (folder.path() / "text.gz").string()).c_str()), 0);
  return read_file(folder.path() / "text");
}

TEST(TensorCore, ReproducesEveryRecordedInstruction) {
  SKIP_WITHOUT_RECORDINGS();
  const std::map<std::string_view, Generation> generations{
      {"v100", Generation::volta},    {"a100", Generation::ampere}, {"a2", Generation::ampere},
      {"ada", Generation::ada},       {"h100", Generation::hopper}, {"h200", Generation::hopper},
      {"b200", Generation::blackwell}};
  std::size_t cases = 0;
  for (const auto& file : std::filesystem::directory_iterator(recordings())) {
    if (file.path().extension() != ".gz") continue;
    const std::string name = file.path().stem().stem();
    const std::vector<std::string_view> parts = split(name, '_');
    const Generation generation = generations.at(parts[0]);
    const Encoding input = encoding_named(parts[1]).value();
    const Encoding result = encoding_named(parts[2]).value();
    const std::string text = unzipped(file);
    std::size_t wrong = 0;
    for (const std::string_view line : split(text, '\n')) {
      const std::vector<std::string_view> fields = split(line, '|');
      const Codes a = hex_words(fields.at(0));
      const Codes b = hex_words(fields.at(1));
      const std::uint32_t c = hex_words(fields.at(2)).at(0);
      const std::uint32_t d =
          parts.back() == "mmasync" && generation != Generation::ada
              ? fp8_by_way_of_fp16(generation, {input, a}, {input, b}, result, c)
              : chain(block_model(generation, input), {input, a}, {input, b}, result, c);
      wrong += d != hex_words(fields.at(3)).at(0) ? 1 : 0;
      ++cases;
    }
    EXPECT_EQ(wrong, 0U) << name;
  }
  EXPECT_GE(cases, 38U * 3500);
}

TEST(TensorCore, ReproducesEveryRecordedH100Gemm) {
  SKIP_WITHOUT_RECORDINGS();
  const std::string table = read_file(recordings() / "h100pcie_gemm.tsv");
  const std::vector<std::string_view> lines = split(table, '\n');
  EXPECT_GE(lines.size(), 1U + 86);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::vector<std::string_view> cells = split(line, '\t');
    const auto number = [&](std::size_t at) {
      return leading_number<std::uint32_t>(cells.at(at)).value();
    };
    const auto encoding = [&](std::size_t at) { return encoding_named(cells.at(at)).value(); };
    const auto scale = [&](std::size_t at) {
      return cells.at(at) == "-" ? 1 : std::bit_cast<float>(hex_words(cells[at])[0]);
    };
    const H100Inputs inputs{number(0), std::string(cells[1]), number(4), number(9)};
    const auto a = inputs.codes(1, encoding(5), number(2));
    const auto b = inputs.codes(2, encoding(6), number(3));
    const auto d =
        fp8_gemm(kH100Pcie,
                 {{encoding(5), a.data(), number(2), number(4)},
                  {encoding(6), b.data(), number(3), number(4)},
                  {cells[8] == "fast" ? Accumulation::fast : Accumulation::promoted, number(9)},
                  {scale(10), scale(11), scale(12), encoding(7)}},
                 2);
    EXPECT_EQ(sha256({reinterpret_cast<const char*>(d.data()), d.size()}), cells.at(13)) << line;
  }
}

TEST(TensorCore, TheGridDecidesWhetherASmallProductCounts) {
  const Codes a{encode(Encoding::e4m3, 16), encode(Encoding::e4m3, 1)};
  const Codes b{encode(Encoding::e4m3, 16), encode(Encoding::e4m3, 0x1p-6)};
  const auto on = [&](Generation generation) {
    return chain(block_model(generation, Encoding::e4m3), {Encoding::e4m3, a}, {Encoding::e4m3, b},
                 Encoding::fp32, 0);
  };
  EXPECT_EQ(on(Generation::ada), 0x43800000U);
  EXPECT_EQ(on(Generation::hopper), 0x43800000U);
  EXPECT_EQ(on(Generation::blackwell), 0x43800200U);
}

TEST(TensorCore, InfinitiesAndNansFollowTheHardware) {
  const auto fp16 = [](const Codes& a, const Codes& b, std::uint32_t c) {
    return chain(block_model(Generation::hopper, Encoding::fp16), {Encoding::fp16, a},
                 {Encoding::fp16, b}, Encoding::fp32, c);
  };
  EXPECT_EQ(fp16({0x7C00}, {0xBC00}, 0), 0xFF800000U);
  EXPECT_EQ(fp16({0x7C00}, {0}, 0), 0x7FFFFFFFU);
  EXPECT_EQ(fp16({0x7C00}, {0x3C00}, 0xFF800000), 0x7FFFFFFFU);
  EXPECT_EQ(fp16({0xFE01}, {0x3C00}, 0), 0x7FFFFFFFU);
  EXPECT_EQ(fp16({0x8000}, {0x3C00}, 0x80000000), 0U);
}

TEST(TensorCore, ScalingKeepsSubnormalsAndTheSignOfAnUnderflow) {
  const auto codes = [](float sum, float alpha) {
    Codes all;
    for (const Encoding output : {Encoding::fp32, Encoding::bf16, Encoding::fp16})
      all.push_back(Epilogue{alpha, 1, 1, output}.code_for(sum));
    return all;
  };
  EXPECT_EQ(codes(0, -1), (Codes{0, 0, 0}));
  EXPECT_EQ(codes(0x1p-18F, 0x1p-120F), (Codes{0x800, 0, 0}));
  EXPECT_EQ(codes(-0x1p-18F, 0x1p-140F), (Codes{0x80000000, 0x8000, 0x8000}));
  EXPECT_EQ(codes(1, 0x1p-130F), (Codes{0x80000, 8, 0}));
  EXPECT_EQ(codes(3, 0x1p-26F), (Codes{0x33400000, 0x3340, 1}));
  EXPECT_EQ(codes(6422528, 1), (Codes{0x4AC40000, 0x4AC4, 0x7C00}));
  EXPECT_EQ(codes(0, INFINITY), (Codes{0x7FFFFFFF, 0x7FFF, 0x7FFF}));
}

TEST(TensorCore, TheVectorPathEqualsTheScalarModelOnAnyCodes) {
  for (int seed = 0; seed < 150; ++seed) {
    kernels::Random random(seed, 0);
    const Gpu gpu = std::array{kRtx4060, kH100Pcie, kB200}[seed % 3];
    const std::size_t m = 1 + random.below(70);
    const std::size_t n = 1 + random.below(4);
    const std::size_t k = 1 + random.below(600);
    // One problem in ten may hold infinities and NaNs, and some hold many zeros.
    const auto codes_of = [&](std::size_t count) {
      std::vector<std::uint8_t> codes(count);
      for (std::uint8_t& code : codes) {
        code = seed % 7 == 0 && random.below(8) != 0
                   ? 0
                   : random.below(seed % 10 == 0 ? 0x7D : 0x7C) | random.below(2) << 7;
      }
      return codes;
    };
    const auto a = codes_of(m * k);
    const auto b = codes_of(n * k);
    Fp8Problem problem{
        {seed % 2 == 0 ? Encoding::e5m2 : Encoding::e4m3, a.data(), m, k},
        {Encoding::e4m3, b.data(), n, k},
        {random.below(2) == 0 ? Accumulation::fast : Accumulation::promoted, 1 + random.below(6),
         seed % 6 == 3 ? Combination::paired : Combination::in_order}};
    if (random.below(2) == 0) std::swap(problem.a, problem.b);
    const auto d = fp8_gemm(gpu, problem, 1 + seed % 3);
    for (std::size_t at = 0; at < m * n; ++at) {
      std::uint32_t code = 0;
      std::memcpy(&code, &d[4 * at], 4);
      ASSERT_EQ(code, fp8_gemm_output(gpu, problem, at / problem.b.rows, at % problem.b.rows))
          << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace labbench::test
