#include <gtest/gtest.h>

#include "tests/support/plans.h"
#include "tests/support/scratch.h"

namespace labbench {
namespace {

using test::contains;

std::string error_of(const std::string& text) {
  try {
    test::plan_of(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

// `line` is the fourth.
std::string error_with(const std::string& line) {
  return error_of("sweeps:\n  - workload: gemm\n    shape: 8x8\n    " + line);
}

TEST(Validation, NamesThePlaceAndTheNearestValidName) {
  EXPECT_EQ(error_with("thread: 2"),
            R"(s.yaml:4:5: unknown key "thread" for workload gemm; did you mean "threads"?)");
  EXPECT_EQ(error_with("kernel: [dense, spares]"),
            R"(s.yaml:4:21: unknown kernel "spares"; did you mean "sparse"?)");
  EXPECT_TRUE(contains(error_with("batch_size: 2"), R"(did you mean "batch"?)"));
  EXPECT_TRUE(contains(error_with("exclude: [{bacth: 1}]"), R"(4:16: unknown key "bacth")"));
  EXPECT_TRUE(contains(error_with("devices: [locl]"), R"(did you mean "local"?)"));
  EXPECT_TRUE(contains(error_of("sweep: []"), R"(did you mean "sweeps"?)"));
  EXPECT_TRUE(contains(error_of("sweeps: [{worklaod: gemm}]"), R"(did you mean "workload"?)"));
  EXPECT_TRUE(contains(error_of("sweeps: [{workload: gemm, shape: kimi-k2-exprt}]"),
                       R"("kimi-k2-expert"?)"));
}

TEST(Validation, RefusesImpossibleValuesOnTheirLine) {
  for (const char* line : {"batch: 0",
                           "batch: -1",
                           "batch: 1.5",
                           "batch: 0x10",
                           "batch: 1,000",
                           "batch: 1e99",
                           "batch:",
                           "batch: []",
                           "batch: [[1]]",
                           "batch: {a: 1}",
                           "batch: 1 2",
                           "sparsity: 1",
                           "sparsity: 87",
                           "sparsity: 100%",
                           "sparsity: -0.1",
                           "sparsity: .nan",
                           "sparsity: nan",
                           "sparsity: 0,87",
                           "threads: 0",
                           "threads: many",
                           "precision: 0",
                           "max_time: 2 weeks",
                           "max_time: inf",
                           "rounds: 0",
                           "repeats: 0",
                           "repeats: [1, 2]",
                           "timeout: -1s",
                           "seed: -1",
                           "seed: 9007199254740993",
                           "pattern: 4:2",
                           "pattern: block:0x4",
                           "cache: yes",
                           "isa: sse",
                           "baseline: csr",
                           "exclude: [{}]",
                           "exclude: [{batch: x}]",
                           "interleave: [rounds]"}) {
    EXPECT_TRUE(error_with(line).starts_with("s.yaml:4:")) << line << " gave " << error_with(line);
  }
  for (const std::string shape :
       {"8", "0x8", "8x-8", "8x8x8", "8 8x8", "4294967304x8", "99999999x1"}) {
    EXPECT_TRUE(
        contains(error_of("sweeps: [{workload: gemm, shape: " + shape + "}]"), "must be MxK"));
  }
}

TEST(Validation, RefusesContradictionsAndOmissions) {
  EXPECT_TRUE(contains(error_with("pattern: 2:4\n    sparsity: 0.9"), "2:4 means sparsity 0.5"));
  EXPECT_TRUE(contains(error_with("exclude: {batch: 1}"), "removes every run"));
  EXPECT_TRUE(contains(error_of("sweeps: [{workload: gemm}]"), "needs `shape`"));
  EXPECT_TRUE(contains(error_with("batch: 1\ndefaults: {batch: 0}"), "5:19: batch cannot be"));
  EXPECT_TRUE(contains(error_with("\nkernels: {Dense: {builtin: csr}}"), "already a kernel"));
  EXPECT_TRUE(contains(error_with("\ndevices: {a: {}, A: {}}"), "already a device"));
  EXPECT_TRUE(contains(error_with("\ndevices: {caf\xE9: {}}"), "not UTF-8"));
}

TEST(Validation, ADuplicateKeyGivesBothLines) {
  EXPECT_TRUE(
      contains(error_with("shape: 4x4"), R"(4:5: duplicate key "shape", first given on line 3)"));
}

TEST(Validation, NamesTheCauseOfBrokenYaml) {
  EXPECT_TRUE(
      contains(error_of("sweeps:\n\t- workload: gemm"), "2:1: this line is indented with a tab"));
  EXPECT_TRUE(contains(error_of("sweeps:\r  - workload: gemm\r"), "CR alone"));
  EXPECT_TRUE(contains(error_with("batch:\u00A02"), "no-break space"));
  EXPECT_TRUE(contains(error_with("batch: [1, 2"), "not valid YAML"));
  EXPECT_TRUE(contains(error_with("\n---\nname: b"), "second document"));
  EXPECT_TRUE(contains(error_of("sweeps: [{workload: gemm, shape:8x8}]"), "space after the colon"));
  EXPECT_TRUE(contains(error_of("base: &base {batch: 1}"), R"("x-base")"));
}

TEST(Limits, AliasesCannotLoopOrExplode) {
  EXPECT_TRUE(contains(error_of("x-a: &a [*a]"), "inside its own anchor"));
  std::string bomb = "x-0: &n0 [1, 1]\n";
  for (int level = 1; level < 60; ++level) {
    const std::string below = "*n" + std::to_string(level - 1);
    bomb += "x-" + std::to_string(level) + ": &n" + std::to_string(level) + " [" + below + ", " +
            below + "]\n";
  }
  EXPECT_TRUE(contains(error_of(bomb), "limit of 1000000 values"));
  EXPECT_TRUE(
      contains(error_of("x-a: " + std::string(5000, '[') + std::string(5000, ']')), "too deeply"));
}

TEST(Limits, TooManyRunsAreRefusedBeforeAnyIsMade) {
  std::string many = "[1";
  for (int value = 2; value <= 1000; ++value) many += ", " + std::to_string(value);
  many += "]";
  EXPECT_TRUE(
      contains(error_with("batch: " + many + "\n    seed: " + many + "\n    threads: " + many),
               "makes 1000000000 runs"));
}

TEST(Limits, AnEndlessFileIsRefused) { EXPECT_THROW(yaml::load("/dev/zero"), InputError); }

TEST(Validation, RunsThatRepeatALongTextAreRefusedBeforeTheyFillTheMemory) {
  std::string values = "0";
  for (int value = 1; value < 1000; ++value) values += "," + std::to_string(value);
  EXPECT_TRUE(contains(error_of("sweeps: [{workload: command, argv: [" + std::string(500'000, 'x') +
                                "], with: {n: [" + values + "]}}]"),
                       "256 MiB of text"));
}

}  // namespace
}  // namespace labbench
