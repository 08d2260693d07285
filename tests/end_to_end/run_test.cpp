#include <sstream>

#include "agent/workloads/gemm/checker.h"
#include "tests/end_to_end/workspace.h"
#include "tests/support/reference.h"

namespace labbench::test {
namespace {

// What the default shape of write_sweep gives at batch 5 and 60% sparsity.
std::string scalar_hash() {
  const Inputs inputs({37, 50, 0.6}, 5);
  return agent::gemm::output_sha256(scalar_gemm(inputs.view(), inputs.x));
}

class Running : public Workspace {
 protected:
  void expect_scalar_hash(const std::string& command, const std::string& arch,
                          const std::string& isa) {
    write_sweep(
        "batch: 5, sparsity: 60%, kernel: [dense, csr, sparse], threads: [1, 3], rounds: 1");
    output_of(command);
    const std::vector<Fields> rows = rows_of("labbench export out");
    EXPECT_EQ(rows.size(), 6);
    for (const Fields& row : rows) {
      EXPECT_EQ(row.text("output_sha256"), scalar_hash());
      EXPECT_EQ(row.text("arch") + " " + row.text("code_path"), arch + " " + isa);
    }
  }

  // The agent and each of its workers run under `emulator`.
  void expect_scalar_hash_under(const std::string& emulator, const std::string& agent,
                                const std::string& arch, const std::string& isa) {
    if (!std::filesystem::exists(agent)) GTEST_SKIP() << "this build has no " << agent;
    folder.write("agent", "#!/bin/sh\n[ $1 = worker ] || set -- serve \"$0\"\nexec " + emulator +
                              " '" + agent + "' \"$@\"\n");
    expect_scalar_hash("chmod +x agent; LABBENCH_AGENT=agent labbench run", arch, isa);
  }
};

// If this fails, every stored output_sha256 has lost its meaning.
TEST(SeededInputs, NeverChange) {
  EXPECT_EQ(scalar_hash(), "b01a068a8fa65937dc4943f45d1ecce464607c416e957ea53e45d00242a1116f");
}

TEST_F(Running, OnACpuWithoutAvx2GivesTheScalarLoopsHash) {
  expect_scalar_hash_under("qemu-x86_64 -cpu Nehalem",
                           LABBENCH_BUILD "/libexec/labbench/labbench-agent-x86_64-static",
                           "x86_64", "scalar");
}

TEST_F(Running, OnNeonWith16KiBPagesGivesTheScalarLoopsHash) {
  expect_scalar_hash_under("qemu-aarch64 -cpu cortex-a76 -p 16384",
                           LABBENCH_BUILD "/libexec/labbench/labbench-agent-aarch64-static",
                           "aarch64", "neon");
}

// qemu loads an agent that a kernel with such pages would not.
TEST_F(Running, EveryArmAgentsSegmentsAreAlignedFor16KiBPages) {
  for (const std::string kind : {"aarch64-dynamic", "aarch64-static", "armhf-static"}) {
    const std::string agent = LABBENCH_BUILD "/libexec/labbench/labbench-agent-" + kind;
    if (!std::filesystem::exists(agent)) GTEST_SKIP() << "this build has no " << agent;
    std::istringstream alignments(
        output_of("readelf -lW '" + agent + "' | awk '$1 == \"LOAD\" {print $NF}'"));
    int segments = 0;
    for (int bytes = 0; alignments >> std::hex >> bytes; ++segments)
      EXPECT_GE(bytes, 16384) << kind;
    EXPECT_GT(segments, 0) << kind;
  }
}

TEST_F(Running, EveryKernelGivesACheckedRecordUnderARoof) {
  write_sweep(
      "batch: 5, sparsity: 60%, cache: [cold, warm], threads: 2, "
      "kernel: [dense, csr, sparse, bf16, fp8, fp8-e5m2, openblas, twin]",
      "kernels: {twin: {builtin: dense}}");
  EXPECT_TRUE(contains(output_of("labbench run"), "of roof"));
  EXPECT_EQ(record_files().size(), 17);
  std::map<std::string, Fields> rows = exported();
  EXPECT_GT(rows["roof"].number("peak_gflops"), 0);
  EXPECT_GT(rows["roof"].number("dram_gbps"), 0);
  rows.erase("roof");
  for (const auto& [kernel, row] : rows) {
    EXPECT_EQ(row.text("status") + " " + row.text("check"), "ok reference") << kernel;
    EXPECT_EQ(row.integer("nnz"), 740);
    EXPECT_LT(row.number("time_lo_s"), row.number("time_hi_s"));
    EXPECT_GT(row.number("roof_fraction"), 0);
    EXPECT_LT(row.number("rel_error"), 1e-6);
    EXPECT_EQ(row.number("format_rel_error") > 1e-4, row.text("weight_format") != "fp32");
  }
  for (const char* kernel : {"dense", "csr", "sparse", "twin"}) {
    EXPECT_EQ(rows[kernel].text("output_sha256"), scalar_hash());
  }
  EXPECT_EQ(
      record_of(rows["openblas"]).files.at(0).sha256 + "\n",
      output_of("sha256sum " + record_of(rows["openblas"]).files.at(0).path + " | cut -c-64"));
  EXPECT_EQ(
      rows_of("labbench report out --table speedup --where cache=WARM --where kernel=csr").size(),
      1);
}

TEST_F(Running, WhatADeviceLacksIsUnsupportedAndNothingStandsInForIt) {
  write_sweep("isa: [scalar, neon, avx2]");
  output_of("labbench run");
  const auto lacking = rows_of("labbench export out --where status=unsupported");
  ASSERT_FALSE(lacking.empty());
  EXPECT_TRUE(contains(lacking[0].text("detail"), "this CPU has no " + lacking[0].text("isa")));
  EXPECT_FALSE(lacking[0].has("time_s"));
  EXPECT_EQ(sh("labbench run --where isa=" + lacking[0].text("isa")).status, 1);
}

TEST_F(Running, TheStaticAgentRunsAllButVendorLibraries) {
  if (LABBENCH_SANITIZED) GTEST_SKIP() << "sanitizers cannot be linked statically";
  write_sweep("kernel: [dense, openblas]", "roofs: off\ndevices: {local: {agent: static}}");
  output_of("labbench run");
  EXPECT_EQ(record_of(exported()["dense"]).environment.value().agent_linkage, "static");
  EXPECT_TRUE(contains(exported()["openblas"].text("detail"), "use the dynamic agent"));
}

TEST_F(Running, TooLargeForMemoryIsRefusedWithTheSizes) {
  write_sweep("shape: [8x8, 16000000x16000000]");
  EXPECT_TRUE(
      contains(output_of("labbench run"), "needs 1.8 PiB of memory, and the device can spare"));
}

TEST_F(Running, AHeatTooLargeForMemoryIsSplitAndStillPaired) {
  if (LABBENCH_SANITIZED) GTEST_SKIP() << "sanitizers cannot run under an address-space limit";
  write_sweep("shape: 4096x4096, kernel: [dense, a, b, c]",
              "roofs: off\nkernels: {a: &same {builtin: dense}, b: *same, c: *same}");
  output_of("ulimit -v 300000; labbench run");
  const auto rows = rows_of("labbench report out --table speedup");
  ASSERT_EQ(rows.size(), 3);
  for (const Fields& row : rows) {
    EXPECT_TRUE(row.has("speedup"));
    EXPECT_TRUE(contains(row.text("warnings"), "split to fit in memory"));
  }
}

using Commands = Workspace;

TEST_F(Commands, TheStarterRunsAndIsNeverOverwritten) {
  output_of("labbench init");
  EXPECT_EQ(sh("labbench init").status, 2);
  const auto planned = rows_of("labbench plan");
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "results"));
  output_of("sed -i 's/2048x1024/64x32/; s/precision: 2%/rounds: 2/' labbench.yaml; labbench run");
  EXPECT_EQ(rows_of("labbench report results/labbench").size(), planned.size());
}

TEST_F(Commands, BadUsageAndBadInputExitWith2AndWriteNothing) {
  write_sweep("thread: 2");
  for (const std::string arguments :
       {"", "rn", "run", "run none.yaml", "run .", "run --nope", "report", "report .",
        "report none", "status .", "reparse .", "export . --format xml"}) {
    const Finished finished = sh("labbench " + arguments);
    EXPECT_EQ(finished.status, 2) << arguments;
    EXPECT_EQ(finished.out, "");
    EXPECT_NE(finished.err, "");
  }
  EXPECT_EQ(output_of("find . -type d"), ".\n");
}

TEST_F(Commands, ProgressIsLiveOnlyOnATerminal) {
  write_sweep("batch: [1, 2]");
  const Finished plain = sh("labbench run --format csv");
  EXPECT_TRUE(contains(plain.err, "[1/2] local gemm, 37x50, batch 1"));
  EXPECT_FALSE(contains(plain.err, "\r"));
  EXPECT_TRUE(plain.out.starts_with("id,device,workload,"));
  EXPECT_TRUE(contains(output_of("TERM=xterm script -qec 'labbench run --fresh' /dev/null"),
                       "\r\x1b[K[1/2] about "));
}

TEST_F(Commands, AnOutputThatCannotBeWrittenIsAFailure) {
  write_sweep("");
  EXPECT_EQ(sh("labbench plan >/dev/full").status, 1);
}

TEST_F(Commands, ReparseRestoresMetricsFromRawData) {
  write_sweep("kernel: [dense, csr]");
  output_of("labbench run");
  const auto before = record_files();
  output_of(R"(sed -i 's/"time_s": [0-9.e-]*/"time_s": 9.0/' out/local/)" + before.begin()->first +
            ".json");
  EXPECT_NE(record_files(), before);
  EXPECT_EQ(sh("labbench reparse out").err, "1 of 2 records changed\n");
  EXPECT_EQ(record_files(), before);
}

TEST_F(Commands, ReportsCoverTheCurrentPlanAndNameWhatTheyCannotRead) {
  write_sweep("batch: [1, 2, 3]");
  output_of("labbench run");
  write_sweep("batch: [1, 2, 4]");
  output_of("labbench run --where batch=1");
  EXPECT_EQ(rows_of("labbench status out").at(0).integer("pending"), 1);
  const auto rows = rows_of("labbench report out");
  ASSERT_EQ(rows.size(), 2);
  const std::string file = "out/local/" + rows[0].text("id") + ".json";
  const Finished report = sh("truncate -s 100 " + file + "; labbench report out");
  EXPECT_EQ(report.status, 1);
  EXPECT_TRUE(contains(report.err, "cannot read " + file));
  output_of("labbench run && labbench report out && cp -r out copy");
  EXPECT_EQ(rows_of("labbench report out copy").size(), 6);
}

TEST_F(Commands, LatexCompilesAndKeepsAwkwardNames) {
  write_sweep(R"(kernel: [dense, "[a]_b&c%#$", "*^~{\\x}<`'|\">--"])",
              R"(kernels: {"[a]_b&c%#$": {builtin: csr}, "*^~{\\x}<`'|\">--": {builtin: fp8}})"
              "\nroofs: off\ndevices: {'../$(touch owned)': {}}");
  folder.write("paper.tex",
               R"(\documentclass{article}\usepackage{booktabs,siunitx}\begin{document})"
               R"(\input{roofline}\input{speedup}\input{parity}\end{document})");
  output_of(
      "labbench run && for table in roofline speedup parity; do "
      "labbench report out --table $table --format latex >$table.tex; done && "
      "pdflatex -interaction=nonstopmode -halt-on-error paper");
  EXPECT_TRUE(contains(output_of("pdftotext paper.pdf -"), "b&c%#$"));
  EXPECT_EQ(output_of("ls out; find . -name owned"), "%2E.%2F$(touch owned)\n");
}

}  // namespace
}  // namespace labbench::test
