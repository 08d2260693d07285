#include <algorithm>

#include <fmt/format.h>

#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

// With a fake driver. A real one, if the machine has it, is never loaded.
class FakeCuda : public Workspace {
 protected:
  static constexpr const char* kFakes = LABBENCH_BUILD "/tests/fakes/cuda";

  void SetUp() override {
    if (!std::filesystem::exists(kFakes)) GTEST_SKIP() << "built without the CUDA toolkit";
  }

  Finished run(const std::string& kind = "") {
    return sh(fmt::format("FAKE_CUDA={} LD_LIBRARY_PATH='{}:" LABBENCH_BUILD
                          "/tests' labbench run --fresh",
                          kind, kFakes));
  }

  std::map<std::string, Fields> rows_after(const std::string& kind = "") {
    const Finished finished = run(kind);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return exported();
  }
};

TEST_F(FakeCuda, OurKernelsGiveTheCpusBitsAndArePairedWithIt) {
  write_sweep(
      "shape: 70x130, batch: 9, sparsity: 70%, kernel: [dense, fp8, cuda-dense, "
      "cuda-csr, cuda-sparse, cuda-fp8]");
  const auto rows = rows_after();
  for (const char* kernel : {"cuda-dense", "cuda-csr", "cuda-sparse", "cuda-fp8"}) {
    const Fields& row = rows.at(kernel);
    EXPECT_EQ(row.text("output_sha256"),
              rows.at(kernel == std::string("cuda-fp8") ? "fp8" : "dense").text("output_sha256"));
    EXPECT_EQ(row.text("gpu_name"), "Fake H100 PCIe");
    EXPECT_EQ(row.integer("gpu"), 0);
    EXPECT_GT(row.number("upload_s") * row.number("download_s"), 0);
  }
  EXPECT_FALSE(rows.at("dense").has("gpu"));
  for (const Fields& pair : rows_of("labbench compare out --by kernel --baseline cuda-dense"))
    EXPECT_EQ(pair.text("method"), "rounds");
}

TEST_F(FakeCuda, VendorsRunTheirQuickestAlgorithmOnRaggedShapesAndStandAgainstTheirFormatsRoof) {
  write_sweep(
      "shape: 63x300, batch: 3, sparsity: 50%, rounds: 1, "
      "kernel: [cublas, cublas-tf32, cublas-bf16, cublaslt-fp8, cublaslt-fp8-fast, cusparse, "
      "tensorcore-hopper]",
      "");
  auto rows = rows_after();
  for (const char* kernel :
       {"cublas", "cublas-tf32", "cublas-bf16", "cublaslt-fp8", "cublaslt-fp8-fast"}) {
    EXPECT_TRUE(contains(rows.at(kernel).text("variant"), "rank 1: algorithm 61")) << kernel;
    EXPECT_TRUE(rows.at(kernel).has("roof_fraction")) << kernel;
  }
  EXPECT_EQ(rows.at("cusparse").text("variant"), "SpMM CSR_ALG3");
  EXPECT_LT(rows.at("cublas").number("rel_error"), 1e-6);
  EXPECT_EQ(rows.at("cublas-bf16").integer("weight_bytes"), 63 * 300 * 2);
  EXPECT_EQ(rows.at("cublaslt-fp8").integer("splits"), 2);
  EXPECT_EQ(rows.at("cublaslt-fp8").text("emulator_match"), "yes");
  EXPECT_EQ(rows.at("cublaslt-fp8-fast").text("emulator_match"), "yes");
  EXPECT_EQ(rows.at("cublaslt-fp8-fast").integer("emulator_outputs"), 63 * 3);
  EXPECT_TRUE(contains(output_of("labbench report out"), " in e4m3, "));
  EXPECT_TRUE(contains(sh("labbench reparse out").err, "0 of 9 records changed"));

  write_sweep("shape: 63x300, rounds: 1, kernel: [cublas, cublas-bf16, cusparse]");
  rows = rows_after("quick-default");
  EXPECT_TRUE(contains(rows.at("cublas").text("variant"), "default"));
  EXPECT_EQ(rows.at("cublas-bf16").text("variant"), "tn, default");
  EXPECT_EQ(rows.at("cusparse").text("variant"), "SpMV CSR_ALG2");
}

TEST_F(FakeCuda, ARecordSaysWhenTheHardwareIsNotAsEmulated) {
  write_sweep("shape: 64x512, batch: 8, rounds: 1, kernel: cublaslt-fp8-fast");
  const Fields row = rows_after("other-bits").at("cublaslt-fp8-fast");
  EXPECT_EQ(row.text("emulator_match"), "no");
  EXPECT_TRUE(contains(row.text("warnings"), "not those that the emulator gives for h100-pcie"));
}

TEST_F(FakeCuda, LaunchLatencyIsInTheFirstCallAlone) {
  write_sweep("shape: 8x8, rounds: 1, kernel: cuda-csr");
  const Fields row = rows_after("slow-launch").at("cuda-csr");
  EXPECT_GE(row.number("first_call_s"), 0.02);
  const RunRecord record = record_of(row);
  EXPECT_LT(std::ranges::min(record.measurements[0].rounds[0].turns, {}, &Turn::timed_ns).timed_ns,
            20'000'000);
}

TEST_F(FakeCuda, WhatTheDeviceLacksIsUnsupportedWithTheReason) {
  const auto detail = [&](const std::string& kind, const std::string& settings) {
    write_sweep(settings, "");
    EXPECT_EQ(run(kind).status, 1);
    const Fields row = rows_of("labbench export out --where workload=gemm").at(0);
    EXPECT_EQ(row.text("status"), "unsupported");
    return row.text("detail");
  };
  EXPECT_TRUE(contains(detail("none", "kernel: cuda-dense"), "CUDA_ERROR_NO_DEVICE"));
  EXPECT_TRUE(contains(detail("old-card", "kernel: cuda-dense"), "use the opencl kernels"));
  EXPECT_TRUE(contains(detail("old-driver", "kernel: cublas"), "update the driver"));
  EXPECT_TRUE(contains(detail("ampere", "kernel: cublaslt-fp8"), "takes sm_89"));
  EXPECT_TRUE(contains(detail("small", "kernel: cuda-dense"), "of the GPU's free memory"));
  EXPECT_TRUE(contains(detail("", "kernel: cuda-dense, gpu: 2"),
                       "0 (Fake H100 PCIe) or 1 (Fake RTX 4060)"));
  EXPECT_TRUE(contains(detail("", "kernel: cuda-dense, gpu: cpu"), "CUDA has no CPU device"));
}

TEST_F(FakeCuda, WorkersOfAnExclusiveGpuNeverExistTogether) {
  write_sweep("rounds: 1, kernel: [cuda-dense, cuda-csr]");
  const auto rows = rows_after("exclusive");
  const auto wave_of = [&](const char* kernel) {
    return record_of(rows.at(kernel)).measurements[0].rounds[0].wave;
  };
  EXPECT_NE(wave_of("cuda-dense"), wave_of("cuda-csr"));
}

TEST_F(FakeCuda, EnergyAndClockAreThoseOfTheChosenCard) {
  write_sweep("shape: 128x128, rounds: 1, kernel: cuda-csr, gpu: [0, 1]");
  rows_after();
  const Fields second = rows_of("labbench export out --where gpu=1").at(0);
  EXPECT_EQ(second.text("gpu_name"), "Fake RTX 4060");
  EXPECT_NEAR(second.number("power_w"), 200, 25);
  EXPECT_EQ(second.number("gpu_temperature_c"), 61);
  EXPECT_TRUE(contains(rows_of("labbench export out --where gpu=0").at(0).text("absent"),
                       "covers this GPU"));
}

TEST_F(FakeCuda, OurKernelIsNoYardstickOnceTheAgentHasChanged) {
  write_sweep("kernel: [cuda-dense, cuda-csr]");
  rows_after();
  output_of("cp -r out old && sed -i 's/\"agent_sha256\": \"/&0/' old/local/*.json");
  EXPECT_EQ(rows_of("labbench compare old out").size(), 2U);
}

TEST_F(FakeCuda, ACandidateMustKeepToItsQueue) {
  std::string definitions = "roofs: off\nkernels:\n";
  for (const char* name : {"honest", "waits", "other-stream", "changes-x"}) {
    definitions += fmt::format(
        "  {0}: {{library: '{1}/libcuda_gallery.so', api: CUDA, options: {0}}}\n", name, kFakes);
  }
  write_sweep("batch: 4, rounds: 1, kernel: [honest, waits, other-stream, changes-x]", definitions);
  EXPECT_EQ(run().status, 1);
  const auto rows = exported();
  EXPECT_EQ(rows.at("honest").text("status"), "ok");
  EXPECT_FALSE(contains(rows.at("honest").text("warnings"), "launch latency"));
  EXPECT_TRUE(contains(rows.at("waits").text("warnings"), "launch latency"));
  EXPECT_EQ(rows.at("other-stream").text("reason"), "wrong-result");
  EXPECT_TRUE(contains(rows.at("changes-x").text("detail"), "changed X"));
}

// With PoCL as the only driver.
class OpenCl : public Workspace {
 protected:
  void SetUp() override {
    if (LABBENCH_SANITIZED) GTEST_SKIP() << "the driver leaks";
    folder.write("vendors/pocl.icd", read_file("/etc/OpenCL/vendors/pocl.icd"));
  }

  Finished run() { return sh("OCL_ICD_VENDORS=$PWD/vendors labbench run"); }
};

TEST_F(OpenCl, TheCpuDeviceIsUsedOnlyWhenAskedFor) {
  write_sweep("kernel: opencl-dense", "");
  EXPECT_EQ(run().status, 1);
  EXPECT_TRUE(contains(exported().at("opencl-dense").text("detail"),
                       "ask for its CPU device with `gpu: cpu`"));
}

TEST_F(OpenCl, KernelsGiveTheCpusBitsAndNameTheirDevice) {
  write_sweep(
      "batch: 3, sparsity: 60%, rounds: 1, cache: warm, gpu: cpu, kernel: [dense, opencl-dense, "
      "opencl-sparse, mine]",
      "roofs: off\nkernels: {mine: {library: libmine.so, api: opencl}}");
  output_of("cc -std=c99 -Wall -Werror -shared -fPIC -I '" LABBENCH_SOURCE
            "/kernels/candidate' '" LABBENCH_SOURCE
            "/examples/candidate/opencl.c' -l:libOpenCL.so.1 -o libmine.so");
  const Finished finished = run();
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_TRUE(contains(finished.out, "(cpu), OpenCL driver"));
  const auto rows = exported();
  for (const char* kernel : {"opencl-dense", "opencl-sparse"}) {
    EXPECT_EQ(rows.at(kernel).text("output_sha256"), rows.at("dense").text("output_sha256"));
  }
  EXPECT_EQ(rows.at("mine").text("gpu_type"), "cpu");
}

}  // namespace
}  // namespace labbench::test
