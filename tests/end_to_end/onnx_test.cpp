#include <cmath>
#include <set>

#include "agent/system/affinity.h"
#include "agent/workloads/onnx/inputs.h"
#include "tests/end_to_end/workspace.h"
#include "tests/support/models.h"
#include "tests/support/vendors.h"

namespace labbench::test {
namespace {

class Onnx : public Workspace {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_VENDORS();
    folder.write("a.onnx", TinyOnnx().model());
  }

  std::vector<Fields> run(const std::string& settings,
                          const std::string& top_level = device_with_vendors(),
                          const std::string& launcher = "") const {
    folder.write("labbench.yaml",
                 "output: out\ndefaults: {workload: onnxruntime, model: a.onnx, threads: 1, "
                 "rounds: 1}\nsweeps: [{" +
                     settings + "}]\n" + top_level);
    const Finished finished = sh(launcher + " labbench run");
    EXPECT_LT(finished.status, 2) << finished.err;
    return rows_of("labbench export out");
  }

  // The real library needs the libstdc++ that is beside it.
  [[nodiscard]] std::string device_with_shim() const {
    return "roofs: off\ndevices: {local: {env: {LD_LIBRARY_PATH: '" LABBENCH_BUILD
           "/tests/fakes/onnxruntime:" +
           (vendors() / "lib").string() + "', REAL_ONNXRUNTIME: '" +
           (vendors() / "lib/libonnxruntime.so.1").string() + "', THREADS_LOG: '" +
           (folder.path() / "threads").string() + "'}}}\n";
  }
};

TEST_F(Onnx, TheHashIsThatOfTheRightOutputsForTheSeededInputs) {
  folder.write("a.onnx",
               TinyOnnx{.shape = {"batch_size", "Sequence Length"}, .input_type = 7}.model());
  const std::vector<Fields> rows =
      run("batch: 3, dims: {sequence length: 5}, rounds: 2, threads: [1, 2], optimization: [none, "
          "all], spinning: off");
  std::vector<std::int64_t> x(std::size_t{3} * 5 * TinyOnnx::kWidth);
  agent::onnx::fill({"x", 7}, std::as_writable_bytes(std::span(x)), 1, 0);
  std::vector<float> y;
  for (auto row = x.begin(); row != x.end(); row += TinyOnnx::kWidth)
    y.insert(y.end(), TinyOnnx::kWidth,
             0.5F * static_cast<float>(std::count(row, row + TinyOnnx::kWidth, 1)));
  ASSERT_EQ(rows.size(), 4);
  for (const Fields& row : rows) {
    EXPECT_EQ(row.text("output_sha256"),
              sha256({reinterpret_cast<const char*>(y.data()), 4 * y.size()}));
    EXPECT_EQ(row.text("check"), "repeatable");
    EXPECT_NEAR(row.number("throughput") * row.number("time_s"), 3, 1e-9);
    EXPECT_LE(row.number("time_p50_s"), row.number("time_p99_s"));
    EXPECT_GT(row.number("load_s"), row.number("first_call_s"));
  }
}

TEST_F(Onnx, AFixedBatchModelCannotBeSweptAtAnotherBatch) {
  folder.write("a.onnx", TinyOnnx{.shape = {"1"}}.model());
  const std::vector<Fields> rows = run("batch: [1, 64, none]");
  EXPECT_EQ(rows.at(0).text("status"), "ok");
  EXPECT_EQ(rows.at(1).text("status"), "unsupported");
  EXPECT_TRUE(
      contains(rows[1].text("detail"), "cannot take a batch of 64: its input x is float32[1x64]"));
  EXPECT_EQ(rows.at(2).text("status"), "ok");
}

TEST_F(Onnx, ADimensionThatIsLeftOpenOrWouldNotApplyIsRefused) {
  EXPECT_TRUE(contains(run("dims: {length: 4}").at(0).text("detail"), "no open dimension length"));
  EXPECT_TRUE(contains(run("dims: {batch: 4}").at(0).text("detail"), "cannot take a batch of 1"));
  folder.write("a.onnx", TinyOnnx{.shape = {"n", "length"}}.model());
  EXPECT_TRUE(contains(run("batch: 2").at(0).text("detail"), "dims: {length: 128}"));
}

TEST(OnnxInputs, ABatchGoesOnlyWhereItIsOneAndMustHoldForEveryInput) {
  using agent::onnx::Input;
  const auto shapes = [](std::vector<Input> inputs) -> std::string {
    Fields parameters;
    parameters.set("batch", 64);
    if (inputs[0].dimensions[0] == "n") parameters.set("dim_n", 64);
    try {
      settle_shapes(inputs, parameters);
    } catch (const RunFailure& failure) {
      return failure.what();
    }
    return describe(inputs.back());
  };
  const Input batched{"x", 1, {-1, 8}, {"batch_size", ""}};
  EXPECT_TRUE(contains(shapes({{"len", 7, {-1}, {"n"}}, {"x", 1, {1, 8}, {"", ""}}}),
                       "cannot take a batch"));
  EXPECT_TRUE(contains(shapes({{"m", 7, {-1, 8}, {"n", ""}}, {"x", 1, {1, 8}, {"", ""}}}),
                       "cannot take a batch"));
  EXPECT_TRUE(contains(shapes({{"x", 1, {-1, 1, 8}, {"sequence_length", "", ""}}}),
                       "dims: {sequence_length"));
  EXPECT_TRUE(contains(shapes({batched, {"p", 7, {-1}, {"total"}}}), "dims: {total"));
  EXPECT_EQ(shapes({{"scale", 1, {1}, {""}}, batched}), "float32[64x8]");
}

TEST_F(Onnx, AGpuProviderNeverRunsOnTheCpu) {
  const std::vector<Fields> rows = run("provider: [cuda, tensorrt], cpu_fallback: [on, off]");
  ASSERT_EQ(rows.size(), 4);
  for (const Fields& row : rows) EXPECT_TRUE(contains(row.text("detail"), "has no provider"));
}

TEST_F(Onnx, AProviderThatIsListedAndCannotLoadNeverRunsOnTheCpu) {
  const std::vector<Fields> rows =
      run("provider: cuda, cpu_fallback: [on, off]", device_with_shim());
  ASSERT_EQ(rows.size(), 2);
  for (const Fields& row : rows) {
    EXPECT_EQ(row.text("status"), "unsupported");
    EXPECT_TRUE(contains(row.text("detail"), "cuda does not work here: libcudnn.so.9"));
    EXPECT_FALSE(row.has("time_s"));
  }
}

TEST_F(Onnx, AllThreadsAreOneWhereOneCpuIsAllowed) {
  const std::vector<Fields> rows =
      run("threads: all", device_with_shim(),
          "taskset -c " + std::to_string(agent::allowed_cpus().back()));
  EXPECT_EQ(rows.at(0).text("status"), "ok");
  EXPECT_EQ(output_of("uniq threads"), "1\n");
}

TEST_F(Onnx, EveryPlainInputTypeIsSeeded) {
  for (const int type : {1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 16})
    folder.write("m/" + std::to_string(type) + ".onnx", TinyOnnx{.input_type = type}.model());
  std::map<std::string, std::set<std::string>> hashes;
  for (const Fields& row : run("model: m/*.onnx, batch: 4, seed: [1, 2]")) {
    EXPECT_FALSE(row.has("warnings") && row.text("warnings").find("NaN") != std::string::npos);
    hashes[row.text("model")].insert(row.text("output_sha256"));
  }
  EXPECT_EQ(hashes.size(), 13);
  for (const auto& [model, distinct] : hashes) EXPECT_EQ(distinct.size(), 2) << model;
}

TEST_F(Onnx, OutputsThatVaryOrHoldNanAreFlagged) {
  folder.write("a.onnx", TinyOnnx{.last_operator = "RandomNormalLike"}.model());
  folder.write("b.onnx", TinyOnnx{.weight = NAN}.model());
  const std::vector<Fields> rows = run("model: [a.onnx, b.onnx]");
  EXPECT_FALSE(rows.at(0).has("output_sha256"));
  EXPECT_TRUE(contains(rows[0].text("warnings"), "different outputs"));
  EXPECT_TRUE(contains(rows.at(1).text("warnings"), "NaN"));
}

TEST_F(Onnx, ExternalDataTravelsWithItsModelAndCountsAsPartOfIt) {
  const std::string devices =
      "roofs: off\nx-env: &env {LD_LIBRARY_PATH: " + (vendors() / "lib").string() +
      "}\ndevices: {near: {env: *env}, far: {command: [env], workdir: remote, env: *env}}";
  for (const auto& [name, weight] : {std::pair{"one", 0.5F}, {"two", 0.25F}}) {
    const TinyOnnx model{.external = "data/w.bin", .weight = weight};
    folder.write(std::string(name) + "/m.onnx", model.model());
    folder.write(std::string(name) + "/data/w.bin", model.weights());
  }
  const std::vector<Fields> rows = run("model: [a.onnx, one/m.onnx, two/m.onnx]", devices);
  ASSERT_EQ(rows.size(), 6);
  for (const Fields& row : rows)
    EXPECT_EQ(row.text("output_sha256") == rows[0].text("output_sha256"),
              row.text("model") != "two/m.onnx");
  EXPECT_TRUE(contains(sh("rm one/data/w.bin; labbench run").err, "needs the file data/w.bin"));
}

TEST_F(Onnx, ALabelPairsEachNetworkWithItsOwnBaseline) {
  run("model: [r32, r8, b32, b8, lone, Net-FP32, net-int8], rounds: 2",
      device_with_vendors() + R"(models:
  r32: {path: a.onnx, labels: {net: r, quant: fp32}}
  r8: {path: a.onnx, labels: {net: r, quant: int8}}
  b32: {path: a.onnx, labels: {net: b, quant: fp32}}
  b8: {path: a.onnx, labels: {net: b, quant: int8}}
  lone: {path: a.onnx, labels: {net: c, quant: int8}}
  Net-FP32: {path: a.onnx, labels: {quant: fp32}}
  net-int8: {path: a.onnx, labels: {quant: int8}})");
  std::map<std::string, std::string> names;
  for (const Fields& row : rows_of("labbench export out"))
    names[row.text("id")] = row.text("model");
  std::map<std::string, std::string> pairs;
  for (const Fields& row :
       rows_of("labbench compare out --by quant --baseline fp32 --metric throughput"))
    pairs[row.text("model")] = row.is("method", "rounds") ? names.at(row.text("baseline_id")) : "";
  EXPECT_EQ(pairs, (decltype(pairs){
                       {"r8", "r32"}, {"b8", "b32"}, {"lone", ""}, {"net-int8", "Net-FP32"}}));
}

TEST_F(Onnx, ALargeFileIsResumedAndThenNotHashedAgain) {
  const TinyOnnx model{.external = "w.bin"};
  folder.write("a.onnx", model.model());
  folder.write("w.bin", model.weights() + std::string(20 << 20, 'x'));
  folder.write("spy/sha256sum",
               "#!/bin/sh\nstat -L -c %s /dev/stdin >>hashed\nexec /usr/bin/sha256sum\n");
  folder.write(
      "labbench.yaml",
      "roofs: off\noutput: out\nsweeps: [{workload: onnxruntime, model: a.onnx, rounds: 1}]\n"
      R"(devices: {far: {command: [sh, -c, 'PATH=$PWD/spy:$PATH exec "$0"'], workdir: remote, env: {LD_LIBRARY_PATH: )" +
          (vendors() / "lib").string() + "}}}");
  const std::string part =
      "remote/labbench-cache/files/$(sha256sum <w.bin | cut -c-64).part.4194304";
  output_of("chmod +x spy/*; mkdir -p remote/labbench-cache/files; head -c 15M w.bin >" + part);
  const Finished first = sh("labbench run");
  EXPECT_EQ(first.status, 0);
  EXPECT_TRUE(contains(first.err, "sending w.bin, 5.0"));
  output_of("rm hashed; labbench run --fresh && ! grep $(stat -c %s w.bin) hashed && ! ls " + part);
}

}  // namespace
}  // namespace labbench::test
