#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <cmath>

#include "agent/protocol/descriptor.h"
#include "tests/end_to_end/bench.h"
#include "tests/support/models.h"
#include "tests/support/vendors.h"

namespace labbench::test {
namespace {

class Llama : public Workspace {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_VENDORS();
    folder.write("a.gguf", tiny_gguf(1));
  }

  void write_llama(const std::string& settings, const std::string& top_level = "") const {
    folder.write(
        "labbench.yaml",
        "output: out\ndefaults: {workload: llama.cpp, model: a.gguf, threads: 1, rounds: 1, "
        "prompt_tokens: 16, output_tokens: 8}\nsweeps: [{" +
            settings + "}]\n" + top_level + "\nroofs: off\ndevices: {local: {env: {PATH: 'bin:" +
            (vendors() / "bin").string() + ":$PATH'}}}\n");
  }

  // A script in front of the real program, which is "$real".
  void wrap(const std::string& program, const std::string& script) const {
    folder.write("bin/" + program, "#!/bin/sh\nreal=" + (vendors() / "bin" / program).string() +
                                       "\n" + script + "\n");
    output_of("chmod +x bin/*");
  }

  Fields run() const {
    sh("labbench run");
    return exported().at("llama.cpp");
  }
};

TEST_F(Llama, RatesComeFromTheSamplesAndEveryParameterReachesLlamaBench) {
  write_llama(
      "rounds: 2, depth: 32, batch: 64, ubatch: 8, kv_cache: q8_0, flash_attention: on, flags: "
      "--poll 7, threads: 2");
  const Fields row = run();
  ASSERT_EQ(row.text("status"), "ok") << row.text("detail");
  const Measurement measurement = record_of(row).measurements.at(0);
  const Fields& settings = std::get<ModelFacts>(measurement.facts->workload).settings;
  for (const auto& [name, value] : {Fields::Entry{"n_depth", 32},
                                    {"n_batch", 64},
                                    {"n_ubatch", 8},
                                    {"type_v", "q8_0"},
                                    {"flash_attn", 1},
                                    {"poll", 7},
                                    {"n_threads", 2},
                                    {"n_gpu_layers", 0}}) {
    EXPECT_TRUE(settings.is(name, value)) << name;
  }
  double rate = 1;
  for (const Round& round : measurement.rounds) {
    const std::vector<std::int64_t>& times = round.generation->decode_ns;
    EXPECT_TRUE(contains(round.invocation->output, std::to_string(times.at(1))));
    rate *= std::sqrt(16e9 / static_cast<double>(times[0] + times[1]));
  }
  EXPECT_NEAR(row.number("decode_tps") / rate, 1, 1e-9);
  EXPECT_EQ(row.integer("file_bytes"), std::ssize(tiny_gguf(1)));
  EXPECT_EQ(row.integer("tensor_bytes"), 4 * 128 * (96 + 3 + 7 * 128));
  EXPECT_GT(row.number("load_s"), 0);
  EXPECT_GT(row.integer("peak_memory_bytes"), row.integer("tensor_bytes"));
  EXPECT_TRUE(contains(sh("labbench reparse out").err, "0 of 1 records changed"));
}

TEST_F(Llama, ABatchThatDidNotApplyAndFlagsThatMultiplyTestsFail) {
  wrap("llama-bench", R"(exec "$real" $(echo "$@" | sed 's/--batch-size 64//'))");
  write_llama("batch: 64");
  EXPECT_TRUE(contains(run().text("detail"), "ran with n_batch 2048, not 64"));
  write_llama("flags: '--poll 0,50'");
  EXPECT_TRUE(contains(run().text("detail"), "ran 4 tests"));
}

TEST_F(Llama, WhatWouldUndoAParameterIsRefusedAndAQuantizedCacheBringsFlashAttention) {
  for (const char* settings : {"flags: -t 8", "flags: -C 0x1", "flags: --embeddings, mode: latency",
                               "batch: 8, ubatch: 16", "kv_cache: q8_0, flash_attention: off"}) {
    write_llama(settings);
    EXPECT_EQ(sh("labbench plan").status, 2) << settings;
  }
  write_llama("kv_cache: q8_0");
  const Fields row = run();
  EXPECT_EQ(row.text("status"), "ok");
  EXPECT_EQ(row.text("flash_attention"), "on");
}

TEST_F(Llama, GpuLayersWithNoGpuAreUnsupported) {
  write_llama("gpu_layers: all, mode: [throughput, latency]");
  sh("labbench run");
  EXPECT_EQ(rows_of("labbench export out --where status=unsupported").size(), 2);
}

TEST_F(Llama, AServerIsOurOwnAndGetsExactlyThePromptThatIsRecorded) {
  const Descriptor stranger(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int port = free_port();
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  ASSERT_EQ(bind(stranger.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(listen(stranger.get(), 1), 0);
  wrap("llama-server", R"(echo "$@" >arguments; exec "$real" "$@" 2>log)");
  write_llama("mode: latency, prompt_tokens: 64, depth: 10, repetitions: 3");
  output_of("LLAMA_ARG_PORT=" + std::to_string(port) + " LLAMA_ARG_N_PREDICT=2 labbench run");
  EXPECT_FALSE(await_events(stranger.get(), POLLIN, Clock::now()));
  const Fields row = exported().at("llama.cpp");
  EXPECT_EQ(output_of("grep -c 'prompt eval time.* 64 tokens' log"), "4\n");
  EXPECT_NE(sh("ls $(grep -o '/tmp/labbench-[^/]*/llama' arguments | xargs dirname)").status, 0);
  EXPECT_EQ(record_of(row).measurements[0].rounds[0].generation->between_tokens_ns.size(), 3 * 7);
  EXPECT_NEAR(row.number("ttft_s") + 7 * row.number("itl_s"), row.number("time_s"), 1e-9);
  EXPECT_FALSE(row.has("itl_p99_s"));
}

TEST_F(Llama, AModelThatDoesNotLoadFailsWithTheProgramsWords) {
  folder.write("a.gguf", tiny_gguf(1).substr(0, 9000));
  write_llama("mode: [throughput, latency]");
  EXPECT_EQ(sh("labbench run").status, 1);
  const std::vector<Fields> rows = rows_of("labbench export out --where reason=error");
  ASSERT_EQ(rows.size(), 2);
  for (const Fields& row : rows) EXPECT_TRUE(contains(row.text("detail"), "model"));
}

TEST_F(Llama, AChangedModelIsMeasuredAgainHereOrOnTheDevice) {
  write_llama("model: [a.gguf, there]", "models: {there: {on_device: a.gguf}}");
  output_of("labbench run");
  folder.write("a.gguf", tiny_gguf(2));
  output_of("labbench run");
  const std::vector<Fields> rows = rows_of("labbench export out");
  ASSERT_EQ(rows.size(), 2);
  for (const Fields& row : rows) EXPECT_EQ(row.integer("file_bytes"), std::ssize(tiny_gguf(2)));
}

TEST_F(Llama, ASplitModelIsSentWholeAndFittedBesideTheRoof) {
  folder.write("b.gguf", tiny_gguf(3));
  output_of((vendors() / "bin/llama-gguf-split").string() +
            " --split-max-tensors 20 b.gguf part && rm b.gguf");
  folder.write("labbench.yaml",
               "output: out\ndevices: {far: {command: [env], workdir: remote, env: {PATH: " +
                   (vendors() / "bin").string() +
                   "}}}\nsweeps: [{workload: llama.cpp, model: [a.gguf, 'part-00001-*'], threads: "
                   "1, rounds: 1, prompt_tokens: 0}]");
  output_of("labbench run");
  const Fields fit = rows_of("labbench report out --table decode").at(0);
  EXPECT_EQ(fit.integer("points"), 2);
  EXPECT_EQ(fit.text("bytes_counted"), "tensor");
  EXPECT_EQ(fit.number("roof_gbps"), exported().at("roof").number("dram_gbps"));
  EXPECT_GT(rows_of("labbench export out --where model=part-00001-of-00002.gguf")
                .at(0)
                .integer("file_bytes"),
            std::ssize(tiny_gguf(3)));
}

using ModelsOverSsh = Bench;

TEST_F(ModelsOverSsh, BothRuntimesMeasureAModelThatWasSent) {
  SKIP_WITHOUT_VENDORS();
  start_sshd();
  folder.write("a.gguf", tiny_gguf(1));
  folder.write("a.onnx", TinyOnnx().model());
  folder.write("labbench.yaml",
               "output: out\nroofs: off\ndefaults: {rounds: 1, threads: 1}\ndevices: {a: {" +
                   ssh_device() + ", env: {PATH: " + (vendors() / "bin").string() +
                   ", LD_LIBRARY_PATH: " + (vendors() / "lib").string() +
                   "}}}\nsweeps: [{workload: llama.cpp, model: a.gguf, mode: [throughput, "
                   "latency]}, {workload: onnxruntime, model: a.onnx}]");
  output_of("labbench run");
  EXPECT_EQ(rows_of("labbench export out --where status=ok").size(), 3);
}

// The stand-in loads for a second at 5 W, and decodes for two at 25 W.
TEST_F(Llama, EnergyCoversTheDecodePhaseAloneAndNeedsSamples) {
  folder.write("root/var/tmp/.keep", "");
  folder.write("root/sys/class/hwmon/hwmon0/name", "power_meter\n");
  folder.write("root/sys/class/hwmon/hwmon0/power1_average", "5000000\n");
  folder.write("root/sys/class/hwmon/hwmon0/power1_average_interval", "10\n");
  wrap("llama-bench", R"sh(case $1 in --model) ;; *) exec "$real" "$@" ;; esac
draw() { echo "$1"000000 >next; mv next root/sys/class/hwmon/hwmon0/power1_average; }
sleep 1; draw 25; echo 'llama-bench: benchmark 1/1: generation run 1/1' >&2; sleep 2; draw 5
echo '{"n_prompt": 0, "n_gen": 8, "n_threads": 1, "n_gpu_layers": 0, "model_size": 1, "samples_ns": [2000000000]}')sh");
  write_llama("prompt_tokens: 0, repetitions: 1, sample_hz: [20, 0.5]");
  output_of("LABBENCH_SYSTEM_ROOT=root labbench run");
  const Fields sampled = rows_of("labbench export out --where sample_hz=20").at(0);
  EXPECT_NEAR(sampled.number("energy_per_token_j"), 25.0 * 2 / 8, 0.4);
  EXPECT_TRUE(contains(sampled.text("energy_covers"), "while decoding"));
  const Fields unsampled = rows_of("labbench export out --where sample_hz=0.5").at(0);
  EXPECT_FALSE(unsampled.has("energy_per_token_j"));
  EXPECT_TRUE(contains(unsampled.text("absent"), "too few"));
}

}  // namespace
}  // namespace labbench::test
