#include "kernels/files/matrix_file.h"

#include <array>
#include <bit>
#include <map>

#include "kernels/files/safetensors.h"
#include "kernels/matrix/prune.h"
#include "kernels/matrix/random.h"
#include "tests/support/recordings.h"

namespace labbench::test {
namespace {

using namespace kernels;
using Dense = std::vector<float>;

Dense dense_of(const Csr& matrix) {
  Dense values(matrix.rows() * matrix.depth);
  expand(matrix.view(), values);
  return values;
}

std::string npy(const std::string& dictionary, const std::string& data) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' +
         dictionary + data;
}

std::string safetensors(const std::string& header) {
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
  return std::string(length.data(), length.size()) + header;
}

class MatrixFile : public testing::Test {
 protected:
  Dense read(const std::string& name, const std::string& content) const {
    folder.write(name, content);
    return dense_of(read_matrix(folder.path() / name, MatrixName(name), 1));
  }

  std::string error_of(const std::string& name, const std::string& content) const {
    try {
      read(name, content);
    } catch (const BadFile& error) {
      return error.what();
    }
    return "no error";
  }

  Scratch folder;
};

TEST_F(MatrixFile, MatrixMarketInEveryRealForm) {
  const auto mtx = [&](const std::string& rest) {
    return read("a.mtx", "%%MatrixMarket matrix " + rest);
  };
  EXPECT_EQ(mtx("coordinate real general\n2 3 4\n2 1 +1.5D0\n1 3 -2\n1 3 .5\n1 1 0"),
            (Dense{0, 0, -1.5, 1.5, 0, 0}));
  EXPECT_EQ(mtx("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n"), (Dense{0, 1, 1, 1}));
  EXPECT_EQ(mtx("coordinate integer skew-symmetric\n2 2 1\n2 1 7\n"), (Dense{0, -7, 7, 0}));
  EXPECT_EQ(mtx("array real general\n2 3\n1\n2\n3\n4\n5\n1e-999\n"), (Dense{1, 3, 5, 2, 4, 0}));
  EXPECT_EQ(mtx("array integer symmetric\n2 2\n1\n2\n3\n"), (Dense{1, 2, 2, 3}));
  EXPECT_EQ(mtx("array real skew-symmetric\n3 3\n1\n2\n3\n"),
            (Dense{0, -1, -2, 1, 0, -3, 2, 3, 0}));
  EXPECT_EQ(read("A.MTX",
                 "\xEF\xBB\xBF\r\n%%matrixmarket MATRIX Array Real General \r\n% c\r\n\r\n "
                 "1\t1\r\n4\r\n\r\n"),
            Dense{4});
}

TEST_F(MatrixFile, AFaultIsNamedWithItsPlace) {
  const std::string banner = "%%MatrixMarket matrix coordinate real ";
  const std::map<std::string, std::string> messages{
      {"", "a.mtx:1:1: expected %%MatrixMarket"},
      {banner + "general\n2 2 1\n1 3 1\n", "a.mtx:3:3: expected a column from 1 to 2"},
      {banner + "general\n2 2 1\n1 1 1,5\n", "a.mtx:3:7: expected the end of the line"},
      {banner + "general\n2 2 1\n1 1 nan\n", "must be finite"},
      {banner + "general\n2 2 1\n1 1 1\n2 2 1\n", "a.mtx:4:1: there are more entries"},
      {banner + "general\n16777216 16777216 99999999999\n", "ends after 0 of its 99999999999"},
      {banner + "general\n16777217 1 0\n", "rows from 1 to 16777216"},
      {banner + "symmetric\n2 2 2\n1 2 1\n2 1 1\n", "entries in both"},
      {banner + "general\r1 1 0\r", "CR alone"},
      {std::string("\xFF\xFE%\0%\0", 6), "UTF-16"}};
  for (const auto& [text, message] : messages)
    EXPECT_TRUE(contains(error_of("a.mtx", text), message));
  EXPECT_TRUE(contains(error_of("a.smtx", "2, 2, 2\n0 3 2\n0 1\n"),
                       "a.smtx:2:3: expected an offset from 0 to 2"));
  EXPECT_TRUE(contains(error_of("a.smtx", "1, 2, 2\n0 2\n1 1\n"), "a column twice"));
  EXPECT_TRUE(contains(error_of("a.mtx.gz", "x"), "unpack it first"));
  EXPECT_TRUE(contains(
      error_of("a.npy", npy("{'descr': '<c8', 'fortran_order': False, 'shape': (1, 1)}", "")),
      "not real numbers"));
  EXPECT_TRUE(contains(
      error_of("a.npy",
               npy("{'descr': '<f4', 'fortran_order': False, 'shape': (9999999, 9999999)}", "")),
      "middle of its data"));
}

TEST_F(MatrixFile, ASafetensorsHeaderIsCheckedBeforeItIsBuilt) {
  std::string wide = "[";
  for (int value = 0; value < 4'000'000; ++value) wide += "0,";
  for (const auto& [header, message] :
       {std::pair{std::string(100'000, '['), "nested deeper than the limit of 16"},
        {wide, "the limit of 4000000 values"},
        {R"({"a": {"a": 1}, "b": {}, "a": {}})", R"(names "a" twice)"},
        {R"({"a": 1e999})", "a number that is too large"},
        {R"({"a": x})", "not valid JSON at its byte 7"}}) {
    EXPECT_TRUE(contains(error_of("a.safetensors", safetensors(header)), message));
  }
}

TEST_F(MatrixFile, GigabytesOfZerosAreRefusedWithoutBeingRead) {
  const auto error_after = [&](const std::string& name, const std::string& start) -> std::string {
    folder.write(name, start);
    std::filesystem::resize_file(folder.path() / name, std::uint64_t{20} << 30);
    try {
      read_matrix(folder.path() / name, MatrixName(name), 1);
    } catch (const BadFile& error) {
      return error.what();
    }
    return "no error";
  };
  EXPECT_TRUE(contains(error_after("a.mtx", "%%MatrixMarket matrix array real general\n"),
                       "a.mtx:2:1: this line is longer than the limit of 1048576 bytes"));
  EXPECT_TRUE(contains(error_after("a.smtx", "16777216, 16777216, 99999999999\n"),
                       "a.smtx:2:1: this is not plain text"));
  EXPECT_TRUE(contains(error_after("a.npy", std::string("\x93NUMPY\2\0\xFF\xFF\xFF\xFF", 12)),
                       "a header of 4294967295 bytes, and the limit is 65535"));
}

TEST_F(MatrixFile, ALongLineIsReadWhole) {
  for (std::size_t blanks = 4090; blanks < 4100; ++blanks) {
    for (const char* end : {"", "\n"}) {
      EXPECT_EQ(read("a.mtx", "%%MatrixMarket matrix array real general\n1 1\n" +
                                  std::string(blanks, ' ') + "125" + end),
                Dense{125});
    }
  }
  std::string columns;
  for (int column = 0; column < 400'000; ++column) columns += std::to_string(column) + " ";
  EXPECT_EQ(read("a.smtx", "1, 400000, 400000\n0 400000\n" + columns).size(), 400'000U);
}

TEST_F(MatrixFile, ArraysInEitherOrderAndEveryFloatFormat) {
  EXPECT_EQ(read("a.npy", npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }",
                              std::string("\0\1\0\2\xFF\xFD\1\0", 8))),
            (Dense{1, -3, 2, 256}));
  EXPECT_EQ(read("a.npy", npy("{'shape':(1,1),'descr':'<f2','fortran_order':False}",
                              std::string("\0\xBE", 2))),
            Dense{-1.5});
  using tensor_core::Encoding;
  for (const Encoding encoding :
       {Encoding::fp32, Encoding::fp16, Encoding::bf16, Encoding::e4m3, Encoding::e5m2}) {
    const std::uint32_t code = encode(encoding, -0.375);
    const TensorToWrite tensor{"a:b",
                               encoding,
                               {1, 1},
                               {reinterpret_cast<const std::uint8_t*>(&code), bytes_of(encoding)}};
    write_safetensors(folder.path() / "m", {&tensor, 1});
    EXPECT_EQ(dense_of(read_matrix(folder.path() / "m", MatrixName("m.safetensors:a:b"), 1)),
              Dense{-0.375});
  }
}

TEST_F(MatrixFile, ADamagedFileIsReadOrRefusedAndNothingElse) {
  const std::map<std::string, std::string> seeds{
      {"a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 3 -2e1\n"},
      {"b.mtx", "%%MatrixMarket matrix array integer skew-symmetric\n2 2\n5\n"},
      {"a.smtx", "2, 3, 3\n0 2 3 \n0 2 1 \n"},
      {"a.npy", npy("{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), }", "abcd")}};
  Random random(1, 0);
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    for (auto [name, text] : seeds) {
      text.replace(random.below(text.size()), random.below(3), random.below(2),
                   random.below(2) == 0 ? text[random.below(text.size())]
                                        : static_cast<char>(random.next()));
      const std::string message = error_of(name, text);
      refused += message == "no error" ? 0 : 1;
      ASSERT_TRUE(message == "no error" || message.starts_with(name + ":")) << message;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(RealMatrices, TheValidLoadAndTheRestAreRefused) {
  SKIP_WITHOUT_RECORDINGS();
  const std::filesystem::path root =
      std::filesystem::path(std::getenv("LABBENCH_TEST_DATA")) / "matrices";
  const auto read = [&](const std::string& name) {
    return read_matrix(root / MatrixName(name).file, MatrixName(name), 1);
  };
  int files = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(root)) {
    const std::string name = file.path().lexically_relative(root);
    if (!name.ends_with("mtx") && !name.ends_with(".npy")) continue;
    ++files;
    if (contains(name, "invalid_") || contains(name, "complex") || contains(name, "scalar") ||
        contains(name, "2x3x4")) {
      EXPECT_THROW(read(name), BadFile) << name;
    } else if (name.ends_with("_general.mtx")) {
      EXPECT_EQ(dense_of(read(name)), dense_of(read(name.substr(0, name.size() - 12) + ".mtx")))
          << name;
    } else {
      EXPECT_GT(read(name).nonzeros(), 0U) << name;
    }
  }
  EXPECT_GE(files, 59);
  EXPECT_EQ(dense_of(read("pyfr/m0-sp.mtx")), dense_of(read("pyfr/m0-de.mtx")));
  EXPECT_EQ(read("suitesparse/bcsstk13.mtx").nonzeros(), 83883U);
  EXPECT_EQ(read("dlmc/rn50/magnitude_pruning/0.8/initial_conv.smtx").nonzeros(), 1881U);
  EXPECT_EQ(dense_of(read("npy/data_float32_2x3_forder.npy")), (Dense{0, 2, 4, 1, 3, 5}));
  EXPECT_EQ(dense_of(read("safetensors/model.safetensors:bfloat16_35")).at(1), 0.5078125F);
}

TEST(Pruning, KeepsTheLargestUnitsOfEachPattern) {
  const Dense values{1, -8, 3, 3, 0, 2, -7, 3};
  const auto pruned = [&](const Pattern& pattern, double sparsity) {
    return dense_of(prune_by_magnitude(Csr({values.data(), 2, 4}), pattern, sparsity));
  };
  EXPECT_EQ(pruned({}, 0.1), values);
  EXPECT_EQ(pruned({}, 0.5), (Dense{0, -8, 3, 3, 0, 0, -7, 0}));
  EXPECT_EQ(pruned({Pattern::Kind::n_of_m, 2, 4}, 0.5), (Dense{0, -8, 3, 0, 0, 0, -7, 3}));
  EXPECT_EQ(pruned({Pattern::Kind::block, 2, 2}, 0.5), (Dense{0, 0, 3, 3, 0, 0, -7, 3}));
  EXPECT_EQ(pruned({Pattern::Kind::rows}, 0.5), (Dense{1, -8, 3, 3, 0, 0, 0, 0}));
}

}  // namespace
}  // namespace labbench::test
