#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

const std::string kOdd = R"(a_b&c%#$'"`touch x`=1+1<script>)";

class Paper : public Workspace {
 protected:
  // Small, and with a twin of `csr` and a device that have awkward names.
  void run_odd_campaign(const std::string& report = "") const {
    const std::string name = R"("a_b&c%#$'\"`touch x`=1+1<script>")";
    folder.write("labbench.yaml",
                 "output: out\nroofs: off\ndevices: {" + name + ": {}, '=1+1': {}}\nkernels: {" +
                     name +
                     ": {builtin: csr}}\ndefaults: {workload: gemm, shape: 64x64, rounds: 2}\n"
                     "sweeps: [{sparsity: [50%, 90%], kernel: [dense, " +
                     name + "]}]\n" + report);
    output_of("labbench run");
  }

  void compile() const {
    const std::string log = output_of(
        "for pass in 1 2; do pdflatex -interaction=nonstopmode -halt-on-error paper; done; cat "
        "paper.log");
    EXPECT_EQ(log.find("Overfull"), std::string::npos)
        << log.substr(std::min(log.find("Overfull"), log.size()), 400);
    EXPECT_NE(sh("grep -E 'undefined|too large' paper.log").status, 0);
  }
};

TEST_F(Paper, TheExampleCompilesWithNoOverfullBoxAndIsTheSameEachTime) {
  output_of(
      "cp '" LABBENCH_SOURCE "'/docs/paper/paper.tex '" LABBENCH_SOURCE
      "'/docs/paper/sweep.yaml . && "
      R"(sed -i 's/desk:/"a_b\&c%#$":/; s/ csr,/ "k_b\&c%#$",/; s/rounds: 5/rounds: 2/' sweep.yaml && )"
      R"(echo 'kernels: {"k_b&c%#$": {builtin: csr}}' >>sweep.yaml && labbench run sweep.yaml && labbench report sweep.yaml)");
  compile();
  const std::string text = output_of("pdftotext paper.pdf -");
  EXPECT_TRUE(contains(text, "k_b&c%#$"));  // in a figure, where the underscore is a letter
  output_of("sleep 1; labbench report sweep.yaml --output again && diff -r generated again");
  const Fields row = rows_of(
                         "labbench report results/sweep --table speedup --where kernel=sparse "
                         "--where sparsity=90%")
                         .at(0);
  EXPECT_TRUE(contains(output_of("grep SparseSpeedup generated/macros.csv"),
                       to_text(row.number("speedup"))));
  EXPECT_TRUE(contains(output_of("grep SparseSpeedup generated/macros.csv"),
                       row.text("id") + " " + row.text("baseline_id")));
}

TEST_F(Paper, NamesStayTextInEveryOutput) {
  run_odd_campaign(R"(report:
  folder: .
  tables: {a: {form: column, rows: device, columns: kernel}, b: {table: speedup, form: long}, c: {table: parity, caption: '50% & \bad'}}
  figures: {d: {plot: speedup}, e: {plot: roofline}})");
  folder.write("paper.tex",
               R"(\documentclass{article}\usepackage{booktabs,siunitx,longtable}\input{all})"
               R"(\begin{document}\input{a}\input{b}\input{c}\end{document})");
  output_of("labbench report labbench.yaml && labbench report out --macros >all.tex");
  compile();
  EXPECT_TRUE(contains(output_of("pdftotext paper.pdf -"), "b&c%#$"));
  EXPECT_TRUE(contains(output_of("pdftotext d.pdf -"), kOdd));
  EXPECT_EQ(read_file(folder.path() / "d.svg").find("<script>"), std::string::npos);
  EXPECT_TRUE(contains(output_of("labbench report out --rows device --columns kernel --format csv"),
                       "\n'=1+1,"));
  output_of(
      "labbench bundle out --output b && cd b && sha256sum -c SHA256SUMS && test -z \"$(find .. "
      "-name x)\"");
}

TEST_F(Paper, ATableWithManyKeysFitsInEveryForm) {
  const std::string name = "a-very-long-name-for-a-device_&-its-owner";
  write_sweep(
      "shape: [37x50, 64x64], batch: [1, 2], sparsity: 50%, pattern: [random, 'block:2x2'], cache: "
      "[cold, warm], rounds: 1, "
      "interleave: [shape, batch, pattern, cache], isa: [auto, scalar], exclude: {isa: scalar, "
      "batch: 2}",
      "roofs: off\ndevices: {" + name + ": {}, b: {}}");
  output_of(
      "labbench run && for form in page column wide long; do for table in roofline parity; do "
      "labbench report out --table $table --form $form --format latex; done >$form.tex; done && "
      "labbench report out --rows batch --columns device --form column --format latex "
      ">>column.tex");
  folder.write(
      "paper.tex",
      R"(\documentclass[twocolumn]{article}\usepackage{booktabs,siunitx,longtable}\extrafloats{99}\begin{document})"
      R"(\input{column}\input{wide}\onecolumn\linewidth345pt\hsize345pt\columnwidth345pt\input{page}\clearpage\input{long}\end{document})");
  compile();
}

TEST_F(Paper, ThePageWorksOfflineInChromiumAndSorts) {
  run_odd_campaign();
  folder.write("probe", R"(<script>onload = () => {
    const th = [...document.querySelectorAll('th')].find(it => it.textContent.startsWith('time'));
    const times = () => [...th.closest('table').tBodies[0].rows].map(row => parseFloat(row.cells[th.cellIndex].textContent));
    const sorted = sign => { th.click(); return times().every((time, at, all) => at == 0 || sign * (time - all[at - 1]) >= 0); };
    document.title = ['rows', times().length, sorted(1), sorted(-1), 'scripts', document.scripts.length,
                      'images', [...document.images].filter(it => it.naturalWidth > 0).length].join(' ');
  }</script>)");
  const std::string page = output_of(
      "labbench report out --format html | cat - probe >page.html && HOME=$PWD chromium --headless "
      "--no-sandbox --disable-gpu "
      "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom "
      "\"file://$PWD/page.html\"");
  EXPECT_TRUE(contains(page, "<title>rows 8 true true scripts 2 images 2</title>"));
  EXPECT_TRUE(contains(page, "=1+1&lt;script&gt;"));
}

TEST_F(Paper, ACellIsOneRunAndAnItemThatFailsWritesNothing) {
  write_sweep("batch: [1, 2], threads: [1, 2], kernel: [dense, fp8]",
              "roofs: off\nreport: {folder: g, tables: {a: {}}, macros: {Time: {metric: time_s, "
              "where: {batch: 1}}}}");
  output_of("labbench run");
  const std::vector<Fields> rows =
      rows_of("labbench report out --rows Batch --columns kernel --metric time");
  ASSERT_EQ(rows.size(), 4);
  const Fields run =
      rows_of("labbench export out --where batch=2 --where threads=2 --where kernel=fp8").at(0);
  EXPECT_EQ(rows[3].number("time_s kernel=fp8"), run.number("time_s"));
  const Fields scaled = rows_of(
                            "labbench report out --table scaling --where batch=2 --where "
                            "kernel=fp8 --where threads=2")
                            .at(0);
  EXPECT_NEAR(scaled.number("speedup"), rows[2].number("time_s kernel=fp8") / run.number("time_s"),
              1e-9);
  const Finished refused = sh("labbench report labbench.yaml");
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(
      contains(refused.err, "the macro Time: it matches 4 rows; choose one by threads, kernel"));
  EXPECT_EQ(output_of("ls -A g"), "");
}

TEST_F(Paper, UlpsAreZeroOnlyForTheSameBitsAndBuildsNeverLookAlike) {
  write_sweep("kernel: [dense, mine, bf16]", "roofs: off\nkernels: {mine: {builtin: csr}}");
  output_of("labbench run && labbench plot out --format png && test -s figures/roofline.png");
  const std::vector<Fields> rows = rows_of("labbench report out --table parity");
  EXPECT_EQ(rows.at(1).integer("max_ulps"), 0);
  EXPECT_GT(rows.at(2).integer("median_ulps"), 1000);
  output_of("sed -i s/csr/sparse/ labbench.yaml && labbench run && rm out/.labbench/plan");
  EXPECT_TRUE(contains(output_of("labbench report out"), " build "));
  EXPECT_TRUE(rows_of("labbench report out --rows kernel").at(0).has("kernel"));
  EXPECT_EQ(rows_of("labbench report out --rows kernel").size(), 4);
}

TEST_F(Paper, AMacroPassesOverRunsThatCouldNotHaveItsMetricAndNoOthers) {
  folder.write("labbench.yaml", R"(
output: out
roofs: off
defaults: {rounds: 2}
sweeps:
  - {workload: gemm, shape: 64x64, kernel: [dense, csr]}
  - {workload: command, argv: ['false']}
  - {workload: command, argv: [sh, -c, '{job}'], with: {job: [echo 7, exit 1, echo none]}, metrics: {tps: '(\d+)'}})");
  EXPECT_EQ(sh("labbench run").status, 1);
  const auto with = [&](const std::string& macro) {
    folder.write("paper.yaml", "output: out\nreport: {folder: g, macros: {M: " + macro + "}}");
    return sh("labbench report paper.yaml && cat g/macros.tex");
  };
  EXPECT_TRUE(contains(with("{metric: tps}").err, "3 rows, of which 2 failed to give it"));
  EXPECT_TRUE(contains(with("{metric: tps, where: {job: echo 7}}").out, "{\\M}{7"));
  EXPECT_TRUE(
      contains(with("{metric: tps, where: {status: failed}}").err, "its run has no figure"));
  EXPECT_TRUE(contains(with("{metric: gflops}").err, "2 rows; choose one by kernel in"));
  EXPECT_TRUE(contains(output_of("labbench report out --macros --metric gflops"), "{\\GflopsCsr}"));
}

TEST_F(Paper, AUsersCaptionStandsAloneAndADefaultOneIsInWords) {
  write_sweep("batch: [1, 2], kernel: [dense, fp8]");
  const std::string table = "labbench report out --rows batch --columns kernel --format latex";
  EXPECT_TRUE(contains(output_of("labbench run && " + table),
                       "\\caption{Time by batch and kernel: device local"));
  const std::string own = output_of(table + " --caption 'Ours: mine'");
  EXPECT_TRUE(contains(own, "\\caption{Ours: mine}"));
  EXPECT_TRUE(contains(own, "throughout: device local"));
}

}  // namespace
}  // namespace labbench::test
