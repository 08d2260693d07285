#include <cmath>

#include "tests/end_to_end/workspace.h"
#include "tests/support/recordings.h"

namespace labbench::test {
namespace {

class Import : public Workspace {
 protected:
  static std::string test_of(const std::string& model, int bytes, int threads,
                             const std::string& samples) {
    return R"({"model_filename": "C:\\m\\)" + model + R"(.gguf", "model_size": )" +
           std::to_string(bytes) + R"(, "n_threads": )" + std::to_string(threads) +
           R"(, "n_prompt": 0, "n_gen": 10, "n_gpu_layers": 99, "gpu_info": "", "avg_ts": 1, "stddev_ns": 0, "samples_ns": [)" +
           samples + "]}";
  }
};

TEST_F(Import, TheFitIsThroughTheOriginOverEachModelsFastestRun) {
  folder.write("a.json", "[" + test_of("a", 100'000'000, 1, "200000000") + ",\n" +
                             test_of("a", 100'000'000, 2, "100000000") + ",\n" +
                             test_of("b", 200'000'000, 2, "250000000") + ",\n");
  EXPECT_TRUE(contains(sh("labbench import a.json --device desk --output out").err,
                       "a.json is cut short after 3 whole tests"));
  const Fields fit = rows_of("labbench report out --table decode").at(0);
  EXPECT_NEAR(fit.number("bandwidth_gbps"), 9.6, 1e-9);
  EXPECT_NEAR(fit.number("bandwidth_hi_gbps"), 9.6 + 12.7062 * 0.8, 1e-3);
  EXPECT_NEAR(fit.number("r2"), 1 - 80.0 / 1800, 1e-9);
  const std::vector<Fields> runs = rows_of("labbench report out --table decode-runs");
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(fit.text("runs"), runs[0].text("id") + " " + runs[1].text("id"));
  EXPECT_NEAR(runs[1].number("residual_tps"), -8, 1e-9);
  EXPECT_EQ(runs[1].text("model"), "b");
  EXPECT_EQ(runs[1].integer("gpu_layers"), 0);
  EXPECT_EQ(rows_of("labbench report out --table decode --fit all").at(0).integer("points"), 3);
  EXPECT_EQ(rows_of("labbench compare out --by model --baseline a --metric decode_tps")
                .at(0)
                .text("verdict"),
            "unresolved");
}

TEST_F(Import, AFileCountsOnceHoweverItWasSavedAndABadOneImportsNothing) {
  const std::string test = test_of("a", 1000, 1, "100, 400");
  folder.write("in/a.json", "[\n" + test + "\n]\n");
  folder.write("in/b.JSONL", "\xEF\xBB\xBF\r\n" + test + "\r\n");
  folder.write("in/cut.json", test.substr(0, 50));
  const Finished refused = sh("labbench import in --output out");
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(contains(refused.err, "cut.json: test 1"));
  EXPECT_TRUE(contains(sh("rm in/cut.json; test ! -e out && labbench import in --output out").err,
                       "1 record imported"));
  EXPECT_TRUE(contains(sh("labbench import in --output out").err, "0 records imported"));
  const Fields row = exported().at("llama.cpp");
  EXPECT_NEAR(row.number("decode_tps"), 5e7, 1);
  EXPECT_EQ(row.text("imported_from"), "llama-bench");
  EXPECT_TRUE(contains(sh("labbench reparse out").err, "0 of 1 records changed"));
}

TEST_F(Import, OtherModelsOfOneNameAndOtherSettingsAreNotRepeats) {
  folder.write("in/1.json", test_of("a", 1000, 1, "100"));
  folder.write("in/2.json", test_of("a", 2000, 1, "100"));
  folder.write("in/3.json", test_of("a", 1000, 1, R"(100], "poll": 0, "other": [)"));
  output_of("labbench import in --output out");
  for (const Fields& row : rows_of("labbench export out")) EXPECT_EQ(row.integer("repeat"), 1);
  const std::string table = output_of("labbench report out");
  EXPECT_TRUE(contains(table, "build"));
  EXPECT_TRUE(contains(table, "poll=0"));
}

TEST_F(Import, ABatchThatTheInputDidNotHaveIsAFailure) {
  folder.write(
      "a.json",
      R"({"lab_version": "0.1.0", "status": "ok", "device": {"device_id": "../pi"}, "backend": {"name": "onnxruntime"},
    "workload": {"model": "m", "batch_size": 64, "input_shape": [1, 3]}, "metrics": {"throughput_ips": 6400}})");
  output_of("labbench import a.json --output out && test ! -e pi");
  EXPECT_EQ(exported().at("onnxruntime").text("status"), "failed");
}

TEST_F(Import, LabRecordsCanBeOneALine) {
  const auto line_of = [](const std::string& model) {
    return R"({"lab_version": "0.1.0", "status": "ok", "device": {"device_id": "pi"}, )"
           R"("backend": {"name": "onnxruntime"}, "metrics": {"throughput_ips": 5}, )"
           R"("workload": {"model": ")" +
           model + "\"}}\r\n";
  };
  folder.write("a.jsonl", line_of("a") + "\r\n" + line_of("b"));
  EXPECT_TRUE(contains(sh("labbench import a.jsonl --output out").err, "2 records imported"));
  folder.write("b.jsonl", line_of("c") + R"({"lab_version": "0.1.0"})");
  EXPECT_TRUE(contains(sh("labbench import b.jsonl --output out").err,
                       "record 2: it is not a whole record"));
}

TEST_F(Import, LabRecordsCanBeAnArrayAndTheirErrorsAreShort) {
  const auto record_with = [](const std::string& backend, const std::string& model) {
    return R"({"lab_version": "0.1.0", "status": "ok", "device": {"device_id": "pi"}, )"
           R"("backend": {"name": ")" +
           backend + R"("}, "workload": {"model": ")" + model + "\"}}";
  };
  folder.write("a.json", "[" + record_with("onnxruntime", "a") + ",\n" +
                             record_with("onnxruntime", "b") + "]");
  EXPECT_TRUE(contains(sh("labbench import a.json --output out").err, "2 records imported"));
  folder.write("b.json", record_with("onnxruntime", "b"));
  EXPECT_TRUE(contains(sh("labbench import b.json --output out").err, "1 there already"));
  const std::string endless(1'000'000, 'x');
  for (const std::string& text : {record_with(endless, "c"), R"({"samples_ns": ")" + endless}) {
    folder.write("c.json", text);
    const Finished refused = sh("labbench import c.json --output out");
    EXPECT_EQ(refused.status, 2);
    EXPECT_LT(refused.err.size(), 1000);
  }
}

TEST_F(Import, OnlyPlainFilesAreRead) {
  folder.write("in/sub.json/a.json", "[" + test_of("a", 1000, 1, "100") + "]");
  EXPECT_EQ(sh("labbench import in --output out").err, "1 record imported into out\n");
  for (const char* command : {"mkfifo pipe.json && labbench import pipe.json",
                              "labbench import /dev/zero", "echo | labbench import /dev/stdin"}) {
    const Finished refused = sh(command);
    EXPECT_EQ(refused.status, 2);
    EXPECT_TRUE(contains(refused.err, "it is not a plain file"));
  }
}

TEST_F(Import, ALongNameOfACpuIsCutBetweenCharacters) {
  const std::string start(79, 'c');
  folder.write("a.json",
               test_of("a", 1000, 1, R"(100], "cpu_info": ")" + start + R"(®", "other": [)"));
  output_of("labbench import a.json --output out");
  EXPECT_EQ(exported().at("llama.cpp").text("device"), start);
}

TEST_F(Import, AnOverflowedDeviationDoesNotWidenTheInterval) {
  std::string test =
      test_of("a", 1000, 1, "2000000000, 2100000000, 2200000000, 2300000000, 2400000000");
  const std::string deviation = R"("stddev_ns": 0)";
  folder.write("a.json", test.replace(test.find(deviation), deviation.size(),
                                      R"("avg_ns": 2200000000, "stddev_ns": 3735053853)"));
  output_of("labbench import a.json --output out");
  const Fields row = exported().at("llama.cpp");
  // The samples' logarithms have a deviation of 0.07208, and Student's t is 2.7764.
  const double spread = std::exp(2.7764 * 0.07208 / std::sqrt(5));
  EXPECT_NEAR(row.number("time_s"), 2.19544, 1e-4);
  EXPECT_NEAR(row.number("time_hi_s") / row.number("time_s"), spread, 1e-4);
  EXPECT_NEAR(row.number("decode_tps") / row.number("decode_lo_tps"), spread, 1e-4);
}

TEST_F(Import, AFitThatMeansNothingSaysSoWhereverItIsShown) {
  folder.write("a.jsonl", test_of("small", 100'000'000, 1, "250000000") + "\n" +
                              test_of("middle", 150'000'000, 1, "110000000") + "\n" +
                              test_of("large", 270'000'000, 1, "350000000"));
  output_of(
      "labbench import a.jsonl --device desk --output out && labbench plot out --plot decode");
  for (const char* command :
       {"labbench report out --table decode",
        "labbench report out --macros --metric bandwidth_gbps", "cat figures/decode.svg"})
    EXPECT_TRUE(contains(output_of(command), "the fit means nothing"));
  EXPECT_TRUE(contains(output_of("cat figures/decode.svg"), ">middle<"));
}

TEST_F(Import, NestingThatWouldUseUpTheStackIsRefused) {
  const std::string nest = std::string(500'000, '[') + std::string(500'000, ']');
  folder.write("a.json", test_of("a", 1000, 1, R"(100], "other": [)" + nest));
  EXPECT_TRUE(contains(sh("labbench import a.json --output out").err, "nested over 100 deep"));
}

TEST_F(Import, EveryRecordedVersionOfLlamaBenchIsRead) {
  SKIP_WITHOUT_RECORDINGS();
  output_of(R"(labbench import "$LABBENCH_TEST_DATA"/devices/llama-bench-*.json --output out)");
  EXPECT_EQ(
      std::to_string(rows_of("labbench export out --where status=ok").size()) + "\n",
      output_of(R"(cat "$LABBENCH_TEST_DATA"/devices/llama-bench-*.json | grep -c samples_ns)"));
  const Fields old =
      rows_of("labbench export out --where gpu_layers=99 --where prompt_tokens=512").at(0);
  EXPECT_NEAR(old.number("prefill_tps"), 2410.95, 0.01);
  EXPECT_TRUE(contains(old.text("runtime"), "RTX 3090 Ti"));
  // The tool's own deviation for this test is 14 ms.
  const Fields slow = rows_of("labbench export out --where model=Qwen3-1.7B-Q4_K_M").at(0);
  EXPECT_NEAR(slow.number("time_hi_s") - slow.number("time_s"), 4.3027 * 0.014019 / std::sqrt(3),
              1e-4);
}

TEST_F(Import, ThePublishedFitsAreReproduced) {
  SKIP_WITHOUT_RECORDINGS();
  output_of(R"(labbench import "$LABBENCH_TEST_DATA"/ml-systems-lab --output out)");
  const std::vector<Fields> fits = rows_of("labbench report out --table decode");
  ASSERT_EQ(fits.size(), 3);
  for (const auto& [at, gbps, half_width, r2] :
       {std::tuple{0, 35.726, 2.56, 0.980}, {1, 10.516, 0.35, 0.987}, {2, 10.692, 0.44, 0.980}}) {
    EXPECT_NEAR(fits[at].number("bandwidth_gbps"), gbps, 0.002);
    EXPECT_NEAR(fits[at].number("bandwidth_hi_gbps") - gbps, half_width, 0.006);
    EXPECT_NEAR(fits[at].number("r2"), r2, 0.0006);
    EXPECT_EQ(fits[at].integer("points"), 7);
    EXPECT_EQ(fits[at].text("bytes_counted"), at == 1 ? "tensor" : "file");
  }
  for (const Fields& row : rows_of("labbench export out")) EXPECT_FALSE(row.has("energy_j"));
  for (const char* table : {"main", "energy", "start", "speedup"})
    output_of(std::string("labbench report out --table ") + table);
}

}  // namespace
}  // namespace labbench::test
