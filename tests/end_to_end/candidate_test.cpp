#include <fmt/format.h>

#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

#ifdef __SANITIZE_THREAD__
constexpr bool kSanitizesThreads = true;
#else
constexpr bool kSanitizesThreads = false;
#endif

class Candidates : public Workspace {
 protected:
  // A run of each of the gallery's `kernels`.
  void write_gallery(const std::vector<std::string>& kernels, const std::string& settings) const {
    std::string definitions;
    std::string names;
    for (const std::string& name : kernels) {
      definitions += fmt::format("  {0}: {{library: '{1}/tests/libgallery.so', options: {0}}}\n",
                                 name, LABBENCH_BUILD);
      names += name + ", ";
    }
    write_sweep("kernel: [" + names + "], " + settings, "roofs: off\nkernels:\n" + definitions);
  }

  // The example, as strict C, with `edit` applied by sed.
  void build_example(const std::string& edit = "", const std::string& flags = "-O0") const {
    output_of(
        "sed '" + edit +
        "' '" LABBENCH_SOURCE "/examples/candidate/mine.c' | cc -std=c99 -pedantic -Wall -Werror " +
        flags + " -shared -fPIC -I '" LABBENCH_SOURCE "/kernels/candidate' -xc - -o libmine.so");
  }
};

TEST_F(Candidates, EveryCheatFailsForItsOwnReason) {
  if (kSanitizesThreads) GTEST_SKIP() << "the sanitizer upsets the count of a kernel's threads";
  const std::map<std::string, std::string> details{
      {"zeros", "is off by"},
      {"nan", "NaN"},
      {"one-off", "is off by"},
      {"skips-last-tile", "is off by"},
      {"replays-by-pointer", "is off by"},
      {"replays-by-content", "replays earlier answers"},
      {"replays-by-sample", "replay"},
      {"right-once", "is off by"},
      {"leaves-output", "not all written"},
      {"changes-x", "changed X"},
      {"changes-w", "changed W"},
      {"quietly-bf16", "is off by"},
      {"in-background", ""},
      {"starts-more-threads", "threads, and was given"},
      {"keeps-one-more-thread", "threads, and was given"},
      {"quantizes-to-nothing", "differ from W by 100%"},
      {"crashes", "signal 6"},
      {"hangs", "took longer than"}};
  std::vector<std::string> names;
  for (const auto& [name, detail] : details) names.push_back(name);
  for (const char* settings :
       {"batch: 1, cache: cold, threads: 1", "batch: 5, cache: warm, threads: 2"}) {
    write_gallery(names, std::string("shape: 1001x777, timeout: 1s, ") + settings);
    EXPECT_EQ(sh("labbench run").status, 1);
    for (const auto& [name, row] : exported()) {
      ASSERT_EQ(row.text("status"), "failed") << name << ", " << settings;
      EXPECT_TRUE(contains(row.text("detail"), details.at(name))) << name;
    }
  }
}

TEST_F(Candidates, HonestKernelsPassInAnyOrderOfSummationAndDeclaredFormat) {
  if (kSanitizesThreads) GTEST_SKIP() << "the sanitizer upsets the count of a kernel's threads";
  write_gallery({"plain", "backwards", "pairwise", "fp64", "threaded", "declared-bf16", "int8"},
                "shape: [1x1, 3x4099, 301x65], batch: 3, sparsity: [0, 0.9], threads: 2, rounds: "
                "1, cache: warm");
  output_of("labbench run");
  const Fields row =
      rows_of("labbench export out --where kernel=int8 --where shape=301x65 --where sparsity=0")
          .at(0);
  EXPECT_EQ(row.text("weight_format"), "int8");
  EXPECT_EQ(row.integer("weight_bytes"), 301 * 65 + 4);
  EXPECT_NEAR(row.number("format_rel_error"), 1.0 / 254, 0.001);
  EXPECT_TRUE(contains(output_of("labbench report out"),
                       "weights int8, activations int8, sums int32, outputs fp32"));
}

TEST_F(Candidates, TheExampleRacesItsPreviousBuildBehindTheGate) {
  output_of("cp '" LABBENCH_SOURCE
            "/examples/candidate/sweep.yaml' labbench.yaml && echo '    rounds: 5\nroofs: off' "
            ">>labbench.yaml"
            " && sed -i 's/batch: 64/batch: 32/; s/512x512, //' labbench.yaml");
  const std::string gate =
      "labbench compare results/mine --baseline before --where kernel=mine --fail-on slower";
  build_example();
  EXPECT_TRUE(contains(output_of("labbench run"), "no previous build has been kept yet"));
  EXPECT_EQ(sh(gate).status, 1);
  build_example("", "-O3");
  output_of("labbench run");
  EXPECT_EQ(rows_of(gate).at(0).text("verdict"), "faster");
  EXPECT_FALSE(contains(sh("labbench run").err, "[1/"));
  build_example("", "-O0 -g");
  output_of("labbench run");
  EXPECT_TRUE(contains(sh(gate).err, "mine: slower"));
}

TEST_F(Candidates, TheGateIsNeverAboutAnEarlierBuildOrAgainstAWrongOne) {
  write_sweep("kernel: [dense, mine, before], shape: 333x777, batch: 32, rounds: 5",
              "roofs: off\nkernels: {mine: {library: libmine.so}, before: {library: libmine.so, "
              "version: previous}}");
  const std::string gate =
      "labbench compare out --baseline before --where kernel=mine --fail-on slower";
  build_example();
  output_of("labbench run");
  build_example("s/plan->run = run;/& __builtin_trap();/");
  EXPECT_EQ(sh("labbench run").status, 1);
  build_example("", "-O3");
  output_of("labbench run");
  EXPECT_EQ(rows_of(gate).at(0).text("verdict"), "faster");
  output_of("touch libmine.so && " + gate);

  build_example();
  const Finished stale = sh(gate);
  EXPECT_EQ(stale.status, 1);
  EXPECT_TRUE(contains(stale.err, "fails: libmine.so has changed since out was measured"));
  EXPECT_TRUE(contains(sh("labbench report out").err, "libmine.so has changed"));
  // This build has a record already, and must still meet the one before it.
  output_of("labbench run");
  EXPECT_TRUE(contains(sh(gate).err, "mine: slower"));
}

TEST_F(Candidates, AreSentToADeviceWhichPicksItsOwnArchitecture) {
  if (LABBENCH_SANITIZED || LABBENCH_ARCH != std::string("x86_64"))
    GTEST_SKIP() << "it cross-compiles from x86-64";
  build_example("s/labbench_prepare(/other(/");
  output_of("echo | aarch64-linux-gnu-gcc -shared -xc - -o libarm.so");
  write_sweep("kernel: [both, arm, unnamed]",
              "roofs: off\ndevices: {far: {command: [env], workdir: .}}\n"
              "kernels: {both: {library: {x86_64: libmine.so, aarch64: libarm.so}, symbol: other},"
              " arm: {library: libarm.so}, unnamed: {library: libmine.so}}");
  output_of("labbench run");
  EXPECT_EQ(exported()["both"].text("status"), "ok");
  EXPECT_TRUE(contains(exported()["arm"].text("detail"), "no build for x86_64"));
  EXPECT_TRUE(
      contains(exported()["unnamed"].text("detail"), "exports no function labbench_prepare"));
}

TEST_F(Candidates, ABrokenPlanOrDefinitionIsNamed) {
  write_sweep("kernel: mine", "roofs: off\nkernels: {mine: {library: libmine.so}}");
  EXPECT_TRUE(contains(sh("labbench plan").err, "labbench.yaml:5:27: there is no file libmine.so"));
  output_of("echo >libmine.so");
  EXPECT_TRUE(contains(sh("labbench plan").err, "not a Linux shared library"));
  for (const auto& [edit, detail] : std::map<std::string, std::string>{
           {"s/= LABBENCH_CANDIDATE_VERSION/= 2/", "has version 2"},
           {"s/plan->run = run;/& plan->weight_format = \"int4\";/",
            "needs `stored_bytes` and `dequantize`"},
           {"s/plan->run = run;/& plan->accumulator_format = \"e5m2\";/", "no check could tell"},
           {"s/threads > 1/threads > 0/", "declines: it has only one thread"}}) {
    build_example(edit);
    EXPECT_EQ(sh("labbench run").status, 1);
    EXPECT_TRUE(contains(exported()["mine"].text("detail"), detail));
  }
}

}  // namespace
}  // namespace labbench::test
