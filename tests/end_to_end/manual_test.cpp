// The manual's examples, taken from its pages and run as they stand.

#include <cstdlib>

#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

// `blocks KIND PAGE` prints the page's examples. `sweep NAME SETTINGS [TOP]` measures results/NAME.
constexpr const char* kStart = R"sh(set -e; source=')sh" LABBENCH_SOURCE R"sh('; export HOME=$PWD
blocks() { awk -v fence='```'$1 '/^```$/ {on = 0} on; $0 == fence {on = 1}' "$source/$2"; }
sweep() {
  echo "{name: $1, roofs: off, $3 sweeps: [{workload: gemm, shape: 256x256, cache: warm, rounds: 5, $2}]}" >$1.yaml
  labbench run $1.yaml
}
candidate() { cc $1 -shared -fPIC -I kernels/candidate examples/candidate/mine.c -o lib$1.so; }
mkdir -p kernels/candidate docs/paper
cp -r "$source"/config "$source"/examples "$source"/schemas .
cp "$source"/kernels/candidate/labbench_candidate.h kernels/candidate
cp "$source"/docs/paper/paper.tex "$source"/docs/paper/sweep.yaml docs/paper
)sh";

// What a reader has by then. Sweeps are cut short where that changes no command.
const std::map<std::string, std::string> kPages{
    {"README.md", R"(blocks yaml README.md >labbench.yaml; echo '    rounds: 2' >>labbench.yaml)"},
    {"docs/audit.md", R"(sed -Ei 's/[0-9]+x[0-9]+/256x256/' config/claims/xeon-expert.yaml
      printf 'threads: 1\npattern: rows\n' >>config/claims/xeon-expert.yaml)"},
    {"docs/candidates.md",
     R"(echo '    rounds: 5' >>examples/candidate/sweep.yaml; sed -i 's/512x512, //' examples/candidate/sweep.yaml)"},
    {"docs/commands.md", "sweep quickstart 'sparsity: 87%, kernel: [csr, sparse]'"},
    {"docs/comparing.md", R"(candidate -O0; candidate -O3
      sweep old 'batch: 16, kernel: [dense, mine]' 'kernels: {mine: {library: lib-O0.so}},'
      sweep new 'batch: 16, kernel: [dense, mine]' 'kernels: {mine: {library: lib-O3.so}},'
      cp -r results/new results/mine
      sweep rack 'repeats: 2' 'devices: {xeon: {}, other: {}},')"},
    {"docs/install.md",
     R"(labbench() { command labbench "$@"; echo '    rounds: 1' >>labbench.yaml; })"},
    {"docs/interchange.md", R"(sweep before 'batch: 1'; cp -r results/before results/after
      mkdir -p results/quickstart/local; cp results/before/local/* results/quickstart/local/ID.json
      python3() { /usr/bin/python3 "$@"; })"},
    {"docs/kernels.md", "mkdir build; ln -s '" LABBENCH_BUILD "' build/release"},
    {"docs/models.md",
     R"sh(mkdir -p ml-systems-lab/results; sweep mine 'batch: 1'
      cp -r "$(find "$LABBENCH_TEST_DATA" -type d -name paper12)" ml-systems-lab/results
      cp "$LABBENCH_TEST_DATA"/devices/llama-bench-b10154-cpu.json bench.json)sh"},
    {"docs/papers.md", R"(sed -i 's/2048x1024, rounds: 5/256x128, rounds: 2/' docs/paper/sweep.yaml
      (cd docs/paper; sweep a 'batch: 1, sparsity: 0'; sweep b 'batch: 2, sparsity: 0'; echo 'devices: {desk: {}, pi5: {}}' >mine.yaml))"},
    {"docs/tensor-cores.md", R"(printf '\200\0\0\0\0\0\0\0%-128s8888' \
      '{"a":{"dtype":"F8_E4M3","shape":[1,2],"data_offsets":[0,2]},"b":{"dtype":"F8_E4M3","shape":[1,2],"data_offsets":[2,4]}}' >in.safetensors)"}};

class Manual : public Workspace, public testing::WithParamInterface<std::string> {};

std::vector<std::string> pages_with_commands() {
  std::vector<std::string> pages{"README.md"};
  for (const auto& file : std::filesystem::directory_iterator(LABBENCH_SOURCE "/docs")) {
    if (file.path().extension() == ".md" && read_file(file).find("```sh") != std::string::npos)
      pages.push_back("docs/" + file.path().filename().string());
  }
  return pages;
}

// The scripts are what runs these tests, and compare.py is Google Benchmark's.
TEST_P(Manual, ItsCommandsSucceed) {
  if (GetParam() == "docs/models.md" && std::getenv("LABBENCH_TEST_DATA") == nullptr)
    GTEST_SKIP() << "LABBENCH_TEST_DATA is not set";
  const Finished finished = sh(kStart + kPages.at(GetParam()) + "\nblocks sh " + GetParam() +
                               " | grep -vE '^(scripts/|compare.py)' >page; set -x; . ./page");
  EXPECT_EQ(finished.status, 0) << finished.err;
}

INSTANTIATE_TEST_SUITE_P(Pages, Manual, testing::ValuesIn(pages_with_commands()));

using ManualsFiles = Workspace;

TEST_F(ManualsFiles, EverySweepIsValid) {
  const std::string script = R"sh(
    cat "$source"/README.md "$source"/docs/*.md |
      awk '/^```$/ {to = ""} to {print > to} /^```yaml$/ {to = "doc" ++count ".yaml"}'
    for model in $(cat doc*.yaml | grep -oP 'path: \K\w[\w-]*\.gguf'); do printf GGUF$model >$model; done
    for model in $(cat doc*.yaml | grep -oP 'path: \K\w+\.onnx'); do printf ':\0\22\2%.2s' ${model#model} >$model; done
    for file in doc*.yaml config/*.yaml; do labbench plan "$file"; done)sh";
  EXPECT_TRUE(contains(output_of(kStart + script), "Plan of quickstart"));
}

TEST_F(ManualsFiles, EveryLinkLeadsToAFileAndAHeading) {
  EXPECT_EQ(output_of(R"sh(cd ')sh" LABBENCH_SOURCE
                      R"sh(' && grep -oP '\]\(\K(?!https:)[^)]+' *.md docs/*.md |
    while IFS=':#' read -r page file heading; do
      path=$(dirname $page)/${file:-$(basename $page)}
      [ -e $path ] && { [ -z "$heading" ] ||
        sed -n 's/^#\+ //p' $path | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\n-' | grep -qx -- $heading; } || echo $page $file $heading
    done)sh"),
            "");
}

}  // namespace
}  // namespace labbench::test
