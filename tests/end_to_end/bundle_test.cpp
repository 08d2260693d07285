#include <set>

#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

using Bundle = Workspace;

TEST_F(Bundle, NamesAddressesHomesAndSecretsAreGoneAndIdsAndMetricsStay) {
  folder.write("labbench.yaml", R"yaml(# by carol
output: out
x-unused: {password: hunter2}
devices:
  desk: {env: {CLOUD: hunter2, LD_LIBRARY_PATH: /home/carol/lib}}
  far: {ssh: dave@pi7.lab.example}
sweeps:
  - workload: command
    devices: desk
    rounds: 2
    argv: [sh, -c, 'echo "$(uname -n) /home/carol/m.bin Carol dave 10.1.2.3 fe80::1c2d:3 on PI7, took 1.25"']
    metrics: {took: 'took (\S+)'}
)yaml");
  output_of(
      "labbench run && labbench bundle out --output b/ && labbench verify b && cd b && sha256sum "
      "-c SHA256SUMS");
  EXPECT_EQ(
      sh(R"sh(grep -rilE "carol|dave|pi7|hunter2|10\.1\.2|fe80|\b$(uname -n)\b" b; grep -rl hunter2 out)sh")
          .out,
      "");
  const Fields bundled = rows_of("labbench export b").at(0);
  EXPECT_EQ(bundled.text("id"), exported().at("command").text("id"));
  EXPECT_EQ(bundled.number("took"), 1.25);
  EXPECT_EQ(sh("labbench bundle out --output b").status, 2);
  output_of("labbench bundle out --output named --keep-names && grep -rq 10.1.2.3 named/desk");
}

TEST_F(Bundle, WhatDifferedStillDiffersAndColoursAndEscapesHideNothing) {
  folder.write("say", R"(#!/bin/sh
printf '\033[32malice\033[0m \033[1m10.9.8.5 ip_10.9.8.6 aa-bb-cc-dd-ee-ff "\\/home\\/carol\\/x" "x\\nalice" bob@corp.com'
)");
  folder.write(
      "labbench.yaml",
      "output: out\nsweeps: [{workload: command, rounds: 1, argv: [./say, --token=hunter2], "
      "with: {cache: [/home/alice/x, /home/erin/x], peer: [10.1.2.3, 10.1.2.4]}}]");
  output_of("chmod +x say && labbench run && labbench bundle out --output b && labbench verify b");
  EXPECT_EQ(sh(R"(grep -rohE "alice|carol|erin|bob@|corp|hunter2|10\.[19]\.[28]\.|aa-bb" b)").out,
            "");
  std::set<std::string> runs;
  for (const Fields& row : rows_of("labbench export b"))
    runs.insert(row.text("cache") + row.text("peer"));
  EXPECT_EQ(runs.size(), 4);
}

TEST_F(Bundle, VerifyFindsAChangedFileAnAddedOneAndAnEditedMetric) {
  write_sweep("kernel: dense", "");
  output_of("labbench run && labbench bundle out --output b && labbench verify b");
  EXPECT_TRUE(contains(sh("cp -r b c; echo >>c/README.txt; labbench verify c").err,
                       "README.txt has changed"));
  EXPECT_TRUE(contains(sh("touch c/more; labbench verify c").err, "more is not listed"));
  const Finished forged = sh(
      R"(sed -i 's/"gflops": /&1/' b/local/*.json && cd b && )"
      "sha256sum $(cut -c67- SHA256SUMS) >../sums && mv ../sums SHA256SUMS && labbench verify .");
  EXPECT_EQ(forged.status, 1);
  EXPECT_TRUE(contains(forged.err, "gflops does not follow from its raw data"));
}

TEST_F(Bundle, VerifyFindsARelabelledRunAndNamesOneThatIsLeftOut) {
  write_sweep("kernel: [dense, csr]");
  output_of("labbench run && labbench bundle out --output b");
  const std::string sum_and_verify =
      " && sha256sum README.txt *.json* sweep.yaml local/* >SHA256SUMS && labbench verify .";
  const std::string record = "local/" + exported().at("csr").text("id") + ".json";
  const Finished forged = sh("cd b && sed -i 's/\"csr\"/\"sparse\"/' " + record + sum_and_verify);
  EXPECT_EQ(forged.status, 1);
  EXPECT_TRUE(contains(forged.err, "its id is not that of its parameters"));
  EXPECT_TRUE(contains(sh("cd b && rm " + record + sum_and_verify).err, "no record of 1 run"));
}

TEST_F(Bundle, SurvivesItsOwnReadMeALossOfHiddenFilesAndOtherFormsOfItsSums) {
  write_sweep("kernel: dense");
  output_of(
      "labbench run && echo 'report: {tables: {late: {table: roofline}}}' >>labbench.yaml && "
      "labbench bundle out --output b && mkdir c && cp -r b/* c");
  output_of(
      "cd c && grep -E '^(labbench|sha256sum) [a-z-]+ [.sS]' README.txt | sed 's/  .*//' | sh -e "
      "&& "
      "test -s report/late.tex && labbench reparse . && labbench verify .");
  output_of("labbench bundle b --output again && cmp b/sweep.yaml again/sweep.yaml");
  output_of(
      R"(cd c && sed -Ei 's|^(\w+)  (.*)|\U\1\E *./\2\r|; 1s/^/\xef\xbb\xbf/' SHA256SUMS && labbench verify .)");
}

TEST_F(Bundle, SaysNothingOfHowAnUnreachedDeviceIsReached) {
  write_sweep("kernel: dense",
              "roofs: off\ndevices: {far: {ssh: {host: h, identity_file: hidden-key}}}");
  EXPECT_TRUE(contains(sh("labbench run").err, "hidden-key"));
  output_of("labbench bundle out --output b && labbench verify b && ! grep -r hidden-key b");
}

TEST_F(Bundle, ReproduceAsksForInputsByHashAndComparesBits) {
  folder.write("w/m.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 1 0.5\n3 2 2\n");
  folder.write(
      "labbench.yaml",
      "output: out\nroofs: off\ndevices: {theirs: {command: [env], workdir: remote}}\n"
      "defaults: {workload: gemm, rounds: 2, kernel: [dense, fp8]}\n"
      "sweeps: [{shape: 37x50, pattern: '2:4', interleave: []}, {weights: w/m.mtx, batch: 3}]");
  output_of(
      "labbench run && labbench bundle out --output b --keep-names && rm -r remote && mv w/m.mtx "
      "w/renamed");
  const Finished lacking = sh("labbench reproduce b");
  EXPECT_EQ(lacking.status, 1);
  EXPECT_TRUE(contains(
      lacking.err, "needs m.mtx, whose SHA-256 is " + file_sha256(folder.path() / "w/renamed")));
  folder.write("mine.yaml", "devices: {a: {}, b: {command: [env], workdir: '" +
                                (folder.path() / "mine").string() + "'}}");
  const std::vector<Fields> rows =
      rows_of("labbench reproduce b --input w --devices mine.yaml --device b");
  ASSERT_EQ(rows.size(), 4);
  for (const Fields& row : rows) EXPECT_EQ(row.text("bits"), "match");
  output_of("test -d mine && test ! -e remote");
  const std::string record = "b/theirs/" + rows[0].text("id") + ".json";
  const Finished changed =
      sh(R"(sed 's/"output_sha256": "/&0/' )" + record + " >r.json && labbench reproduce r.json");
  EXPECT_EQ(changed.status, 1);
  EXPECT_TRUE(contains(changed.out, "differ"));
  EXPECT_EQ(sh("labbench reproduce b --output out").status, 2);
}

TEST_F(Bundle, CommandsLibrariesAndEnvAreListedAndRunOnlyWithTrust) {
  const std::string witness = (folder.path() / "witness").string();
  folder.write("labbench.yaml",
               "output: out\nroofs: off\ndevices: {local: {env: {OMP_MARK: seen}}}\n"
               "kernels: {mine: {library: mine.so}}\ndefaults: {rounds: 1}\nsweeps:\n"
               "- {workload: gemm, shape: 37x50, kernel: mine}\n"
               "- {workload: command, argv: [./job, '{n}'], with: {n: 7}}");
  folder.write("job", "#!/bin/sh\necho $OMP_MARK $1 >" + witness + "\n");
  output_of("chmod +x job && cc -O1 -shared -fPIC -I '" LABBENCH_SOURCE
            "/kernels/candidate' '" LABBENCH_SOURCE
            "'/examples/candidate/mine.c -lm -o mine.so && labbench run && labbench bundle out "
            "--output b && rm witness");
  const Finished wary = sh("labbench reproduce b --input job --input mine.so");
  EXPECT_EQ(wary.status, 1);
  for (const char* part :
       {"--trust: the command ./job 7", "--trust: the library mine.so", "OMP_MARK=seen; not used"})
    EXPECT_TRUE(contains(wary.err, part));
  EXPECT_EQ(output_of("test ! -e witness && labbench reproduce b --input job --input mine.so "
                      "--trust >&2 && cat witness"),
            "seen 7\n");
  const Finished escaping = sh(
      R"(sed 's|"name": "job"|"name": "../../../job2"|' $(grep -l '"argv"' b/local/*) >r.json && )"
      "labbench reproduce r.json --input job --trust");
  EXPECT_TRUE(contains(escaping.err, "outside its folder"));
}

}  // namespace
}  // namespace labbench::test
