#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/protocol/fields.h"
#include "agent/protocol/sha256.h"
#include "kernels/gpu_facts.h"

// Every struct that is sent or stored lists its members once, in `members`; see json.h.
namespace labbench {

inline constexpr std::string_view kRoofWorkload = "roof";
inline constexpr std::string_view kLlamaWorkload = "llama.cpp";
inline constexpr std::string_view kOnnxWorkload = "onnxruntime";
// Those that a roof depends on. A GPU's also has `gpu` and `api`.
inline constexpr std::array<std::string_view, 4> kRoofParameters{"threads", "cores", "governor",
                                                                 "frequency"};

// One build of a candidate.
struct CandidateLibrary {
  std::string arch;
  std::string name;  // as the sweep file has it
  std::string sha256;

  void members(auto&& visit) {
    visit("arch", arch);
    visit("name", name);
    visit("sha256", sha256);
  }
};

struct CandidateSpec {
  std::vector<CandidateLibrary> libraries;  // sorted; empty if `previous` has none to stand for yet
  std::string symbol;
  std::string options;
  std::optional<kernels::Api> api;

  void members(auto&& visit) {
    visit("libraries", libraries);
    visit("symbol", symbol);
    visit("options", options);
    visit("api", api);
  }
};

// What a kernel name from the sweep's `kernels:` stands for: one of these two.
struct KernelDefinition {
  std::optional<std::string> builtin;
  std::optional<CandidateSpec> candidate;

  void members(auto&& visit) {
    visit("builtin", builtin);
    visit("candidate", candidate);
  }
};

// A file of the host that a run needs on its device.
struct InputFile {
  std::string name;  // relative to the sweep file, and to the folder where the run starts
  std::string sha256;

  void members(auto&& visit) {
    visit("name", name);
    visit("sha256", sha256);
  }
};

// What the parameter `weights` stands for. The name of the file does not enter the id.
struct WeightsFile {
  std::string sha256;
  std::uint64_t nonzeros = 0;  // before any pruning

  void members(auto&& visit) {
    visit("sha256", sha256);
    visit("nonzeros", nonzeros);
  }
};

// How to pick a metric from a program's output. It has one of the two ways.
struct MetricRule {
  std::string name;
  std::optional<std::string> json_pointer;
  std::optional<std::string> regex;

  bool operator==(const MetricRule&) const = default;
  void members(auto&& visit) {
    visit("name", name);
    visit("json", json_pointer);
    visit("regex", regex);
  }
};

struct CommandSpec {
  std::vector<std::string> argv;  // with the placeholders filled in
  Fields variables;
  std::vector<InputFile> files;     // sorted
  std::vector<MetricRule> metrics;  // not in the id: the output is kept, and can be read again

  void members(auto&& visit) {
    visit("argv", argv);
    visit("variables", variables);
    visit("files", files);
    visit("metrics", metrics);
  }
};

// What the parameter `model` stands for: files of the host, or a path on the device.
struct ModelSpec {
  std::vector<InputFile> files;  // the model, then those that it refers to; named from its folder
  std::optional<std::string> on_device;

  void members(auto&& visit) {
    visit("files", files);
    visit("on_device", on_device);
  }
};

// Where a device that is sent these files has them together, below its cache folder.
inline std::string inputs_folder(const std::vector<InputFile>& files) {
  Sha256 hash;
  for (const InputFile& file : files) hash.add(file.sha256 + file.name + '\0');
  return "inputs/" + hash.finish().substr(0, 16);
}

// One run, with every default filled in and every value in its one canonical spelling.
struct RunSpec {
  std::string id;
  std::string device;
  std::string workload;
  Fields parameters;
  std::int64_t repeat = 1;
  std::optional<KernelDefinition> kernel_definition;
  std::optional<WeightsFile> weights_file;
  std::optional<CommandSpec> command;
  std::optional<ModelSpec> model;
  std::optional<std::vector<std::string>> before;  // a program to run ahead of each start
  std::optional<Fields> limits;                    // those that the sweep file sets on the device

  // These change nothing that is measured, and do not enter the id.
  Fields labels;
  std::optional<double> timeout_s;

  void members(auto&& visit) {
    visit("id", id);
    visit("device", device);
    visit("workload", workload);
    visit("parameters", parameters);
    visit("repeat", repeat);
    visit("kernel_definition", kernel_definition);
    visit("weights_file", weights_file);
    visit("command", command);
    visit("model", model);
    visit("before", before);
    visit("limits", limits);
    visit("labels", labels);
    visit("timeout_s", timeout_s);
  }
};

}  // namespace labbench
