#include <fmt/format.h>

#include <charconv>
#include <thread>

#include "kernels/files/safetensors.h"
#include "kernels/tensor_core/fp8_gemm.h"
#include "src/cli/commands.h"
#include "src/sweep/input_error.h"
#include "src/sweep/values.h"
#include "src/system/say.h"

namespace labbench::cli {
namespace {

using namespace kernels::tensor_core;

// Straight to fp32: by way of a double it would be rounded twice.
float read_scale(std::string_view name, const std::string& typed) {
  std::string_view text = typed;
  if (text.starts_with('+')) text.remove_prefix(1);
  const bool negative = typed.starts_with('-');
  if (negative) text.remove_prefix(1);
  const bool hexadecimal = text.starts_with("0x") && text.find('p') != std::string_view::npos;
  if (hexadecimal) text.remove_prefix(2);
  float scale = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), scale,
                      hexadecimal ? std::chars_format::hex : std::chars_format::general);
  if (error != std::errc() || end != text.data() + text.size() || text.starts_with('-')) {
    throw InputError(
        fmt::format("{} must be a number that fp32 can hold, like 0.25 or 0x1.8p-3, not {}", name,
                    in_quotes(typed)));
  }
  return negative ? -scale : scale;
}

Algorithm read_algorithm(const Arguments& arguments) {
  const std::int64_t splits = arguments.splits.empty() ? 1
                                                       : read_integer("--splits", arguments.splits,
                                                                      1, Algorithm::kMostSplits);
  return {arguments.accumulate == "fast" ? Accumulation::fast : Accumulation::promoted,
          static_cast<std::size_t>(splits),
          arguments.combine == "paired" ? Combination::paired : Combination::in_order};
}

Epilogue read_epilogue(const Arguments& arguments) {
  return {read_scale("--scale-a", arguments.scale_a), read_scale("--scale-b", arguments.scale_b),
          arguments.scale_out.empty() ? 1 : read_scale("--scale-out", arguments.scale_out),
          encoding_named(arguments.dtype).value()};
}

std::size_t read_threads(const Arguments& arguments) {
  if (arguments.threads.empty()) return std::max(1U, std::thread::hardware_concurrency());
  return static_cast<std::size_t>(read_integer("--threads", arguments.threads, 1, 1024));
}

Fp8Matrix read_matrix(kernels::SafetensorsReader& reader, const std::string& name,
                      std::vector<std::uint8_t>& codes) {
  const kernels::TensorInfo& tensor = reader.tensor(name);
  const Encoding encoding = tensor.encoding().value_or(Encoding::fp32);
  if (!is_fp8(encoding)) {
    throw std::invalid_argument(fmt::format("tensor \"{}\" is {}; convert it to F8_E4M3 or F8_E5M2",
                                            name, in_quotes(tensor.dtype)));
  }
  if (tensor.shape.size() != 2) {
    throw std::invalid_argument(
        fmt::format("tensor \"{}\" must have 2 dimensions, not {}", name, tensor.shape.size()));
  }
  codes = reader.read(name);
  return {encoding, codes.data(), tensor.shape[0], tensor.shape[1]};
}

void say_caveats(const Arguments& arguments, const Gpu& gpu, const Fp8Problem& problem) {
  // The least K at which cuBLASLt was seen to split on an H100 PCIe.
  constexpr std::size_t kLeastSplitDepth = 5760;
  if (gpu.evidence != Evidence::recorded) say("warning: " + caveat_of(gpu));
  if (arguments.splits.empty() && problem.a.columns >= kLeastSplitDepth) {
    say(fmt::format(
        "warning: cuBLASLt may split K = {}, which changes bits; give the count that it "
        "logs as --splits",
        problem.a.columns));
  }
  if (!arguments.scale_out.empty() && !is_fp8(problem.epilogue.output)) {
    say("warning: --scale-out is ignored, as on the GPU, unless --dtype is e4m3 or e5m2");
  }
}

void emulate_file(const Arguments& arguments) {
  const Gpu& gpu = *find_gpu(arguments.gpu);
  Fp8Problem problem{.algorithm = read_algorithm(arguments), .epilogue = read_epilogue(arguments)};
  const std::size_t threads = read_threads(arguments);
  kernels::SafetensorsReader reader(arguments.file);
  std::vector<std::uint8_t> a;
  std::vector<std::uint8_t> b;
  problem.a = read_matrix(reader, "a", a);
  problem.b = read_matrix(reader, "b", b);
  const std::vector<std::uint8_t> d = fp8_gemm(gpu, problem, threads);

  const Epilogue& epilogue = problem.epilogue;
  std::map<std::string, std::string> metadata{{"gpu", arguments.gpu},
                                              {"accumulate", arguments.accumulate},
                                              {"splits", fmt::to_string(problem.algorithm.splits)},
                                              {"combine", arguments.combine},
                                              {"scale_a", fmt::to_string(epilogue.scale_a)},
                                              {"scale_b", fmt::to_string(epilogue.scale_b)}};
  if (is_fp8(epilogue.output)) metadata["scale_out"] = fmt::to_string(epilogue.scale_out);
  if (gpu.evidence != Evidence::recorded) metadata["caveat"] = caveat_of(gpu);
  const kernels::TensorToWrite tensor{"d", epilogue.output, {problem.a.rows, problem.b.rows}, d};
  kernels::write_safetensors(arguments.output, {&tensor, 1}, metadata);
  if (reader.tensors().size() > 2)
    say("warning: only the tensors a and b are read; give scales as --scale-a and --scale-b");
  say_caveats(arguments, gpu, problem);
  say(fmt::format("wrote d ({} x {}, {}) to {}", problem.a.rows, problem.b.rows, arguments.dtype,
                  arguments.output));
}

}  // namespace

int emulate(const Arguments& arguments) {
  if (arguments.output.empty()) throw InputError("--output needs the name of a file");
  if (std::error_code missing;
      std::filesystem::equivalent(arguments.file, arguments.output, missing)) {
    throw InputError("--output " + arguments.output + " is the input file; choose another name");
  }
  try {
    emulate_file(arguments);
  } catch (const kernels::BadFile& error) {
    throw InputError(error.what());
  } catch (const std::invalid_argument& error) {
    throw InputError(arguments.file + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw std::runtime_error(arguments.file + ": there is not enough memory for a, b and d; " +
                             "give the rows of a in several parts");
  }
  return kDone;
}

}  // namespace labbench::cli
