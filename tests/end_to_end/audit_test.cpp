#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

class Audit : public Workspace {
 protected:
  [[nodiscard]] std::map<std::string, Fields> audit(const std::string& arguments) const {
    std::map<std::string, Fields> rows;
    for (const Fields& row : rows_of("labbench audit " + arguments))
      rows[row.text("quantity")] = row;
    return rows;
  }
  [[nodiscard]] std::map<std::string, Fields> example(const std::string& name) const {
    return audit("'" LABBENCH_SOURCE "/config/claims/" + name + ".yaml'");
  }
};

TEST_F(Audit, AClaimWithTimesAndJoules) {
  auto rows = example("xeon-expert");
  EXPECT_NEAR(rows["useful_gflops"].number("claimed"), 307, 0.5);
  EXPECT_NEAR(rows["baseline_gflops"].number("claimed"), 66, 0.5);
  EXPECT_NEAR(rows["speedup"].number("claimed"), 35.9, 0.05);
  EXPECT_NEAR(rows["speedup"].number("ceiling"), 7.7, 0.05);
  EXPECT_NEAR(rows["gbps"].number("claimed"), (7168 * 2048 * 0.13 + 9216 * 512) * 4 / 6.36e6, 1e-9);
  EXPECT_EQ(rows["energy_saved_percent"].text("restates_time"), "no");
  EXPECT_TRUE(contains(rows["power_w"].text("finding"), "many calls"));
}

TEST_F(Audit, AnUnstatedBatchIsAssumedAloudAndEnergyCanRestateTime) {
  auto rows = example("square-8192");
  EXPECT_NEAR(rows["useful_gflops"].number("claimed"), 56.4, 0.05);
  EXPECT_NEAR(rows["speedup_over_csr"].number("claimed"), 112.4, 0.05);
  EXPECT_TRUE(contains(rows["speedup"].text("notes"), "assumed: batch 1"));
  EXPECT_EQ(rows["energy_saved_percent"].text("restates_time"), "yes");

  rows = example("b200-half-sparse");
  EXPECT_NEAR(rows["useful_gflops"].number("claimed"), 4096 * 5120 * 0.0405, 1e-3);
  EXPECT_EQ(rows["speedup"].number("ceiling"), 2);
  EXPECT_FALSE(rows.contains("time_ms"));
  EXPECT_EQ(rows["energy_saved_percent"].text("restates_time"), "yes");
}

TEST_F(Audit, PeaksGiveCeilingsAndFiguresAreReadAsPrinted) {
  folder.write("c.yaml",
               "\xEF\xBB\xBFshape: 1000 × 1000\r\nbatch: 100\r\nsparsity: 50 %\r\ntime: 500 "
               "µs\r\nbaseline_time: 1,000.0 MS\r\n"
               "speedup: 10×\r\nformat: FP8\r\nbaseline_format: fp32\r\npeak_gflops: "
               "100\r\npeak_gbps: 50\r\n");
  auto rows = audit("c.yaml");
  EXPECT_NEAR(rows["time_ms"].number("ceiling"), 1, 1e-9);
  EXPECT_TRUE(contains(rows["useful_gflops"].text("finding"), "2.00 times the machine's peak"));
  EXPECT_NEAR(rows["baseline_roof_percent"].number("claimed"), 0.2, 1e-9);
  EXPECT_EQ(rows["speedup"].number("ceiling"), 8);
  EXPECT_TRUE(contains(rows["speedup"].text("notes"),
                       "states its speed-up as 10.0, and its other figures give 2000"));
  for (const char* bad :
       {"", "shape: 8x8", "{shape: 8x8, sparsity: 0}", "{shape: 8x8, sparsity: 0, time: 5}",
        "{shape: 8x8, sparsity: 87, time: 5s}", "{shape: 8x8, sparsity: 0, time: '6,36 ms'}",
        "{shape: 8x8, sparsity: 0, speedup: 2, roofs: none}"}) {
    folder.write("c.yaml", bad);
    const Finished finished = sh("labbench audit c.yaml");
    EXPECT_EQ(finished.status, 2) << bad;
    EXPECT_TRUE(finished.err.starts_with("c.yaml:1:")) << finished.err;
  }
}

TEST_F(Audit, TextThatCanBeReadInTwoWaysIsRefused) {
  const auto with = [&](const std::string& lines) {
    folder.write("c.yaml", "shape: 8x8\nsparsity: 0\n" + lines);
    return sh("labbench audit c.yaml");
  };
  EXPECT_TRUE(contains(with("time: 6,360 ms").err, "ambiguous; write 6360 ms or 6.360 ms"));
  EXPECT_TRUE(contains(with("tokens_per_s: 1,200").err, "write 1200 or 1.200"));
  EXPECT_EQ(with("tokens_per_s: 1,200,000").status, 0);
  EXPECT_TRUE(contains(with("time: 1 s\nsource: caf\xE9 noir").err, "UTF-8"));
}

TEST_F(Audit, NothingIsInventedFromFiguresThatDoNotFixIt) {
  const auto with = [&](const std::string& figures, const std::string& options = "") {
    folder.write("c.yaml", "{shape: 64x64, sparsity: 50%, " + figures + "}");
    return audit("c.yaml" + options);
  };
  EXPECT_FALSE(with("tokens_per_s: 1 M, baseline_time: 10 ms").contains("speedup"));
  EXPECT_FALSE(with("tokens_per_s: 1 M, csr_time: 10 ms").contains("speedup_over_csr"));
  const std::string notes =
      with("tokens_per_s: 1 M, baseline_time: 10 ms, speedup: 10x")["speedup"].text("notes");
  EXPECT_TRUE(contains(notes, "batch 1000"));
  EXPECT_FALSE(contains(notes, "its other figures give"));
  EXPECT_EQ(with("speedup: 158x, energy_saved: 99%")["energy_saved_percent"].text("restates_time"),
            "unknown");
  EXPECT_EQ(with("speedup: 1000x, energy_saved: 99.9%, energy: 1.4 J, baseline_energy: 1 kJ")
                ["energy_saved_percent"]
                    .text("restates_time"),
            "no");
  auto rows = with("tokens_per_s: 1 M, threads: 1, pattern: rows", " --measure");
  const double batch = contains(rows["speedup"].text("notes"), "batch 256") ? 256 : 1;
  EXPECT_NEAR(rows["baseline_gbps"].number("measured") / rows["baseline_gflops"].number("measured"),
              4 * (64 * 64 + 128 * batch) / (2 * 64 * 64 * batch), 1e-9);
  folder.write("c.yaml", "{shape: 8x8, sparsity: 0, speedup: 2, energy: 1.5 MJ}");
  EXPECT_TRUE(contains(sh("labbench audit c.yaml").err, "megajoules"));
}

TEST_F(Audit, MeasuringFillsTheTableInEveryFormatAndItsCampaignGivesRoofs) {
  folder.write("c.yaml",
               "{name: '$5 & 100%_{', shape: 256x256, batch: 32, sparsity: 90%, pattern: rows, "
               "threads: 1, speedup: 50, time: 1us}");
  auto rows = audit("c.yaml --measure");
  EXPECT_NEAR(rows["speedup"].number("measured"),
              rows["baseline_time_ms"].number("measured") / rows["time_ms"].number("measured"),
              1e-6);
  EXPECT_LT(rows["speedup"].number("measured_lo"), rows["speedup"].number("measured_hi"));
  for (const char* format : {"text", "markdown", "csv", "jsonl"}) {
    EXPECT_TRUE(contains(
        output_of(std::string("labbench audit c.yaml --measure --format ") + format), "measured"));
  }
  folder.write(
      "paper.tex",
      R"(\documentclass{article}\usepackage{booktabs,siunitx}\begin{document}\input{table}\end{document})");
  output_of(
      "labbench audit c.yaml --measure --format latex >table.tex && pdflatex -halt-on-error paper");
  folder.write("d.yaml", "{shape: 256x256, sparsity: 90%, time: 1us, roofs: results/audit-c}");
  EXPECT_EQ(
      audit("d.yaml")["useful_gflops"].number("ceiling"),
      rows_of("labbench export results/audit-c --where workload=roof").at(0).number("peak_gflops") *
          1e9 * 1e-9);
}

}  // namespace
}  // namespace labbench::test
