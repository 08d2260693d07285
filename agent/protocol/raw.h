#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/protocol/fields.h"
#include "agent/protocol/telemetry.h"
#include "kernels/gpu_facts.h"

// What the agent saw. The host derives every metric from these.
namespace labbench {

// What one run of a program left.
struct Invocation {
  std::string output;  // the end of it
  bool output_cut = false;
  std::uint64_t peak_memory_bytes = 0;
  std::int64_t cpu_ns = 0;

  void members(auto&& visit) {
    visit("output", output);
    visit("output_cut", output_cut);
    visit("peak_memory_bytes", peak_memory_bytes);
    visit("cpu_ns", cpu_ns);
  }
};

// The repetitions of a language model in one process.
struct Generation {
  std::vector<std::int64_t> prompt_ns;  // from a server: until the first token arrived
  std::vector<std::int64_t> decode_ns;
  std::int64_t decoded_tokens = 0;  // in each of those
  std::vector<std::int64_t> between_tokens_ns;
  std::optional<Turn> decoding;  // a time in which it did nothing else; its calls are tokens

  void members(auto&& visit) {
    visit("prompt_ns", prompt_ns);
    visit("decode_ns", decode_ns);
    visit("decoded_tokens", decoded_tokens);
    visit("between_tokens_ns", between_tokens_ns);
    visit("decoding", decoding);
  }
};

// The calls of a network in one process.
struct Inferences {
  std::vector<std::int64_t> call_ns;  // of a long turn, an even selection
  // The distinct ones, of the first call and each turn's last.
  std::vector<std::string> outputs_sha256;
  std::uint64_t peak_memory_bytes = 0;

  void members(auto&& visit) {
    visit("call_ns", call_ns);
    visit("outputs_sha256", outputs_sha256);
    visit("peak_memory_bytes", peak_memory_bytes);
  }
};

// What kept a worker from its CPUs during its turns.
struct Stalls {
  std::int64_t turns_ns = 0;             // how long those took, with all that is not timed
  std::optional<std::int64_t> steal_ns;  // summed over all of the machine's CPUs
  // Under a CPU quota.
  std::optional<std::int64_t> periods;
  std::optional<std::int64_t> throttled_periods;
  std::optional<std::int64_t> throttled_ns;

  void members(auto&& visit) {
    visit("turns_ns", turns_ns);
    visit("steal_ns", steal_ns);
    visit("periods", periods);
    visit("throttled_periods", throttled_periods);
    visit("throttled_ns", throttled_ns);
  }
};

// Adds what a set of counters gained from `before` to `after`.
inline void add_gain(Stalls& total, const Stalls& before, const Stalls& after) {
  total.turns_ns += after.turns_ns - before.turns_ns;
  for (const auto counter :
       {&Stalls::steal_ns, &Stalls::periods, &Stalls::throttled_periods, &Stalls::throttled_ns}) {
    if (after.*counter) {
      total.*counter =
          (total.*counter).value_or(0) + *(after.*counter) - (before.*counter).value_or(0);
    }
  }
}

// Around a GPU kernel's timed calls.
struct GpuCalls {
  std::int64_t calls = 0;
  std::int64_t upload_ns = 0;    // of X, from pageable memory, by the host's clock
  std::int64_t download_ns = 0;  // of Y
  std::int64_t exposed = 0;      // those that the device began to time before they were queued

  void add(const GpuCalls& more) {
    for (const auto counter :
         {&GpuCalls::calls, &GpuCalls::upload_ns, &GpuCalls::download_ns, &GpuCalls::exposed}) {
      this->*counter += more.*counter;
    }
  }

  void members(auto&& visit) {
    visit("calls", calls);
    visit("upload_ns", upload_ns);
    visit("download_ns", download_ns);
    visit("exposed", exposed);
  }
};

// The life of one worker process.
struct Round {
  // Only in a round that was split: workers of one wave existed together and took turns.
  std::optional<int> wave;
  std::optional<std::int64_t> prepare_ns;
  std::optional<std::int64_t> load_ns;  // of the library, and the preparation
  std::optional<std::int64_t> first_call_ns;
  std::optional<std::int64_t> warm_up_ns;   // of the calls that were not timed
  std::optional<std::int64_t> eviction_ns;  // of flushing a CPU's caches between calls
  std::optional<std::uint64_t> huge_page_bytes;
  std::optional<std::uint64_t> resident_bytes;
  std::optional<double> worst_residual;  // of any checked call, as a share of its tolerance
  std::optional<Stalls> stalls;
  std::optional<Invocation> invocation;  // a program has one turn a round
  std::vector<Turn> turns;
  std::optional<GpuCalls> gpu_calls;
  std::optional<Generation> generation;
  std::optional<Inferences> inferences;
  std::optional<CpuLoad> cpu_load;
  // Its first and last samples are from just outside the turns, and the others from inside them.
  std::optional<Trace> trace;
  std::optional<Stretch> energy;
  std::optional<std::int64_t> cooldown_ns;
  std::optional<std::uint64_t> unevicted_bytes;  // of files that other processes hold in memory

  void members(auto&& visit) {
    visit("wave", wave);
    visit("prepare_ns", prepare_ns);
    visit("load_ns", load_ns);
    visit("first_call_ns", first_call_ns);
    visit("warm_up_ns", warm_up_ns);
    visit("eviction_ns", eviction_ns);
    visit("huge_page_bytes", huge_page_bytes);
    visit("resident_bytes", resident_bytes);
    visit("worst_residual", worst_residual);
    visit("stalls", stalls);
    visit("invocation", invocation);
    visit("turns", turns);
    visit("gpu_calls", gpu_calls);
    visit("generation", generation);
    visit("inferences", inferences);
    visit("cpu_load", cpu_load);
    visit("trace", trace);
    visit("energy", energy);
    visit("cooldown_ns", cooldown_ns);
    visit("unevicted_bytes", unevicted_bytes);
  }
};

// Sums of squares over a seeded sample of outputs, with references computed in fp64.
struct Accuracy {
  std::uint64_t outputs = 0;
  double reference = 0;  // from the weights as the kernel's format rounds them
  double error = 0;      // the kernel's outputs less those
  double fp32_reference = 0;
  double format_error = 0;  // the rounded weights' outputs less the fp32 weights'

  void members(auto&& visit) {
    visit("outputs", outputs);
    visit("reference_squares", reference);
    visit("error_squares", error);
    visit("fp32_reference_squares", fp32_reference);
    visit("format_error_squares", format_error);
  }
};

// One of a kernel's variants, tried before the first round.
struct Trial {
  std::string variant;
  std::int64_t quickest_ns = 0;

  void members(auto&& visit) {
    visit("variant", variant);
    visit("quickest_ns", quickest_ns);
  }
};

struct GemmFacts {
  static constexpr std::string_view kName = "gemm";
  std::string code_path;
  std::optional<std::string> caveat;
  std::string weight_format;
  std::string activation_format = "fp32";
  std::string accumulator_format = "fp32";
  std::string output_format = "fp32";
  std::uint64_t nonzeros = 0;
  std::uint64_t stored_weights = 0;
  std::uint64_t weight_bytes = 0;
  double tolerance = 0;  // of a column's residual, for activations whose RMS is 1
  double clock_read_ns = 0;
  std::string output_sha256;
  Accuracy accuracy;
  std::optional<std::uint64_t> activation_bytes;  // of X and Y, unless they are held in fp32
  std::optional<std::string> variant;             // and what else the kernel chose
  std::optional<std::vector<Trial>> trials;
  std::optional<std::uint64_t> splits;
  std::optional<kernels::GpuFacts> gpu;
  std::optional<kernels::EmulatorCheck> emulator;
  // The fp32 bits of some of the hashed outputs, at places that depend only on the size of Y.
  std::optional<std::vector<std::uint32_t>> output_bits;

  void members(auto&& visit) {
    visit("code_path", code_path);
    visit("caveat", caveat);
    visit("weight_format", weight_format);
    visit("activation_format", activation_format);
    visit("accumulator_format", accumulator_format);
    visit("output_format", output_format);
    visit("nonzeros", nonzeros);
    visit("stored_weights", stored_weights);
    visit("weight_bytes", weight_bytes);
    visit("tolerance", tolerance);
    visit("clock_read_ns", clock_read_ns);
    visit("output_sha256", output_sha256);
    visit("accuracy", accuracy);
    visit("activation_bytes", activation_bytes);
    visit("variant", variant);
    visit("trials", trials);
    visit("splits", splits);
    visit("gpu", gpu);
    visit("emulator", emulator);
    visit("output_bits", output_bits);
  }
};

// One way of loading one part of the machine. All amounts are totals over the threads.
struct RoofProbe {
  std::string roof;  // a number format; or "l1", "l2", "l3" or "dram"
  std::uint64_t flops_per_call = 0;
  std::uint64_t bytes_per_call = 0;
  std::optional<std::uint64_t> capacity_bytes;  // of this cache level
  int streams = 0;
  bool prefetch = false;

  void members(auto&& visit) {
    visit("roof", roof);
    visit("flops_per_call", flops_per_call);
    visit("bytes_per_call", bytes_per_call);
    visit("capacity_bytes", capacity_bytes);
    visit("streams", streams);
    visit("prefetch", prefetch);
  }
};

struct RoofFacts {
  static constexpr std::string_view kName = "roof";
  std::string code_path;
  std::vector<RoofProbe> probes;

  void members(auto&& visit) {
    visit("code_path", code_path);
    visit("probes", probes);
  }
};

struct CommandFacts {
  static constexpr std::string_view kName = "command";
  void members(auto&& /*visit*/) {}
};

struct ModelFacts {
  static constexpr std::string_view kName = "model";
  std::string runtime;  // with its version
  std::uint64_t file_bytes = 0;
  std::optional<std::uint64_t> tensor_bytes;
  Fields settings;  // as the runtime reports them, or a network's inputs
  std::optional<std::string> caveat;

  void members(auto&& visit) {
    visit("runtime", runtime);
    visit("file_bytes", file_bytes);
    visit("tensor_bytes", tensor_bytes);
    visit("settings", settings);
    visit("caveat", caveat);
  }
};

// What holds for all rounds of a run.
struct Facts {
  // Where each thread was pinned, or a model's were confined. A program has none.
  std::vector<int> cpus;
  std::variant<GemmFacts, RoofFacts, CommandFacts, ModelFacts> workload;
  std::optional<SensorFacts> sensors;
  std::optional<Sustained> sustained;

  void members(auto&& visit) {
    visit("cpus", cpus);
    visit("workload", workload);
    visit("sensors", sensors);
    visit("sustained", sustained);
  }
};

}  // namespace labbench
