#include <gtest/gtest.h>

#include <set>

#include "agent/protocol/sha256.h"
#include "src/sweep/names.h"
#include "src/sweep/selection.h"
#include "tests/support/plans.h"

namespace labbench {
namespace {

using test::gemm_plan;
using test::ids_of;
using test::plan_of;

std::vector<std::string> gemm_ids(const std::string& settings) {
  return ids_of(gemm_plan(settings));
}

// If this fails, no stored campaign can be resumed.
TEST(RunId, IsTheHashOfTheDocumentedText) {
  const std::string text =
      "device=local\nworkload=gemm\nrepeat=1\nbatch=1\ncache=cold\nisa=auto\nkernel=dense\n"
      "max_time=2\npattern=random\nprecision=0.01\nseed=1\nshape=8x4\nsparsity=0.87\nthreads=1\n";
  EXPECT_EQ(gemm_ids("shape: 8x4, sparsity: 87%").at(0), sha256(text).substr(0, 16));
}

TEST(RunId, IsTheSameHoweverAValueIsSpelt) {
  const std::vector<std::pair<std::string, std::string>> pairs{
      {"shape: 7168x2048", "shape: 7168 X 2048"},
      {"shape: 7168x2048", "shape: 7168×2048"},
      {"shape: 7168x2048", "shape: Kimi-K2-Expert"},
      {"shape: 8x8, isa: avx2, kernel: fp8, cache: warm",
       "cache: WARM, kernel: FP8, isa: AVX2, shape: 8x8"},
      {"shape: 8x8, max_time: 0.3, batch: 10, threads: all",
       "shape: 8x8, max_time: 300 ms, batch: 010, threads: ALL"},
      {"shape: 8x8, batch: 1000", "shape: '8x8', batch: [1e3, '1000', 1000.0]"},
      {"shape: 8x8, pattern: 2:4", "shape: 8x8, pattern: '2 : 4', sparsity: 50%"},
      {"shape: 8x8, sparsity: .5, pattern: block:2x4",
       "shape: 8x8, sparsity: .5, pattern: 'Block: 2 X 4'"},
      {"shape: 8x8",
       "shape: 8x8, sparsity: -0, batch: 1, timeout: 5s, interleave: [threads, kernel, gpu, isa]"},
      {"shape: 8x8, kernel: openblas", "shape: 8x8, kernel: openblas, isa: [avx2, scalar]"},
  };
  for (const auto& [plain, other] : pairs) EXPECT_EQ(gemm_ids(plain), gemm_ids(other)) << other;
}

TEST(RunId, IsTheSameForEveryPercentageAndItsFraction) {
  for (int tenths = 100; tenths < 1000; ++tenths) {
    const std::string digits = std::to_string(tenths);
    EXPECT_EQ(gemm_ids("shape: 8x8, sparsity: 0." + digits),
              gemm_ids("shape: 8x8, sparsity: " + digits.substr(0, 2) + "." + digits[2] + " %"));
  }
}

TEST(RunId, ChangesWithAnythingThatIsMeasured) {
  std::set<std::string> ids;
  for (const char* change : {"batch: 1", "batch: 2", "sparsity: 1%", "pattern: rows, sparsity: 1%",
                             "cache: warm", "threads: 2", "isa: scalar", "kernel: csr", "seed: 2",
                             "rounds: 5", "precision: 2%", "max_time: 1s", "interleave: []"}) {
    EXPECT_TRUE(ids.insert(gemm_ids(std::string("shape: 8x8, ") + change).at(0)).second) << change;
  }
  const std::string sweep = "sweeps: [{workload: gemm, shape: 8x8, kernel: mine}]\n";
  for (const char* rest : {"kernels: {mine: {builtin: dense}}", "kernels: {mine: {builtin: csr}}",
                           "kernels: {mine: {builtin: csr}}\ndevices: {desk: {}}"}) {
    EXPECT_TRUE(ids.insert(ids_of(plan_of(sweep + rest)).at(0)).second) << rest;
  }
}

TEST(SweepFile, MeansTheSameHoweverItIsSaved) {
  const auto ids = gemm_ids("shape: 8x8, batch: 2");
  for (const char* text : {"\xEF\xBB\xBFsweeps:\r\n\r\n  - workload: gemm  \r\n    shape: 8x8\r\n  "
                           "  batch: 2 # two\r\n",
                           "---\nname: other\noutput: elsewhere\ndefaults: {workload: GEMM, batch: "
                           "2}\nsweeps: {shape: 8x8}",
                           "x-a: &a {workload: gemm, batch: 2}\n.b: &b {batch: 3, shape: "
                           "4x4}\nsweeps: [{shape: 8x8, <<: [*a, *b]}]",
                           "seed: 7\ndefaults: {seed: 1, batch: 9}\nsweeps: [&s {workload: gemm, "
                           "shape: 8x8, batch: 2}, *s]"}) {
    EXPECT_EQ(ids_of(plan_of(text)), ids) << text;
  }
}

TEST(Plan, ListsAreAxesAndHeatsHoldWhatIsCompared) {
  const std::string axes = "shape: 8x8, batch: [1, 2, 3], threads: [1, all], kernel: [dense, csr]";
  EXPECT_EQ(gemm_plan(axes).runs.size(), 12);
  EXPECT_EQ(gemm_plan(axes).heats,
            (std::vector<PlannedHeat>{{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}}));
  EXPECT_EQ(gemm_plan(axes + ", interleave: []").heats.size(), 12);
  EXPECT_EQ(gemm_plan(axes + ", interleave: [batch, kernel]").heats.size(), 2);
}

TEST(Plan, ARunsBaselineDiffersFromItOnlyInKernel) {
  const Plan plan = gemm_plan("shape: 8x8, threads: [1, 2], kernel: [csr, dense], baseline: dense");
  using Positions = std::vector<std::size_t>;
  EXPECT_EQ(plan.runs[0].baselines, Positions{1});
  EXPECT_EQ(plan.runs[1].baselines, Positions{});
  EXPECT_EQ(plan.runs[2].baselines, Positions{3});
  EXPECT_EQ(gemm_plan("shape: 8x8, kernel: [csr, dense]").runs[1].baselines, Positions{0});
}

TEST(Plan, ARuleExcludesRunsThatMatchAllItsKeys) {
  const Plan plan = plan_of(
      "devices: {a: {}, b: }\n"
      "sweeps: [{workload: gemm, shape: 8x8, sparsity: [0.5, 0.9], pattern: [random, 2:4],\n"
      "  exclude: [{pattern: 2:4, sparsity: 90%}, {device: B, pattern: [2:4, rows]}]}]");
  EXPECT_EQ(plan.runs.size(), 5);
}

TEST(Plan, RepeatsComeAfterAllFirstHeats) {
  const Plan plan = gemm_plan("shape: 8x8, batch: [1, 2], repeats: 2");
  std::vector<std::int64_t> repeats;
  for (const PlannedHeat& heat : plan.heats) repeats.push_back(plan.runs[heat[0]].spec.repeat);
  EXPECT_EQ(repeats, (std::vector<std::int64_t>{1, 1, 2, 2}));
  EXPECT_EQ(plan.runs[0].spec.id, gemm_ids("shape: 8x8").at(0));
}

TEST(Plan, RoofsComeFirstOneForEachThreadCount) {
  Plan plan = gemm_plan("shape: 8x8, batch: [1, 2], threads: [1, all]");
  add_roofs(plan);
  EXPECT_EQ(plan.heats, (std::vector<PlannedHeat>{{4}, {5}, {0, 1}, {2, 3}}));
  EXPECT_EQ(plan.runs[3].roof, 5);
}

TEST(Plan, ASelectionBringsItsBaselinesAndRoofs) {
  Plan plan = gemm_plan("shape: 8x8, sparsity: [0, 0.87], kernel: [dense, csr, sparse]");
  add_roofs(plan);
  Plan narrowed = plan;
  keep_selected(narrowed, std::vector<std::string>{"Sparsity=87%", "kernel = SPARSE"});
  EXPECT_EQ(narrowed.heats, (std::vector<PlannedHeat>{{6}, {3, 5}}));
  for (const std::string wrong : {"kernal=csr", "kernel=fp8", "kernel"}) {
    EXPECT_THROW(keep_selected(plan, {&wrong, 1}), InputError);
  }
}

TEST(Plan, OneMistypedAlternativeIsRefusedAndEitherNameOfAShapeSelectsIt) {
  Plan plan = gemm_plan("shape: [llama3-8b-attn-q, llama2-7b-attn-kv, 8x8]");
  EXPECT_THROW(keep_selected(plan, std::vector<std::string>{"kernel=dense", "kernel=sprase"}),
               InputError);
  keep_selected(plan, std::vector<std::string>{"layer=llama2-7b-attn-kv"});
  EXPECT_EQ(plan.heats, std::vector<PlannedHeat>{{0}});
}

TEST(Plan, OutputIsRelativeToTheFileAndNamesCannotLeaveIt) {
  EXPECT_EQ(gemm_plan("shape: 8x8").output, "dir/results/s");
  EXPECT_EQ(folder_name("../a/b"), "%2E.%2Fa%2Fb");
}

}  // namespace
}  // namespace labbench
