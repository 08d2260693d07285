#include "agent/protocol/gemm_spec.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <stdexcept>

#include "kernels/files/matrix_file.h"

namespace labbench {

using kernels::Pattern;

std::optional<std::pair<std::size_t, std::size_t>> parse_pair(std::string_view text,
                                                              char separator) {
  const auto positive = [](std::string_view digits) -> std::size_t {
    std::uint32_t value = 0;
    const char* const end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, value).ptr == end ? value : 0;
  };
  const std::size_t middle = text.find(separator);
  if (middle == std::string_view::npos) return std::nullopt;
  const std::pair pair{positive(text.substr(0, middle)), positive(text.substr(middle + 1))};
  if (pair.first == 0 || pair.second == 0) return std::nullopt;
  return pair;
}

std::optional<Pattern> parse_pattern(std::string_view text) {
  constexpr std::string_view kBlock = "block:";
  if (text == "random") return Pattern{};
  if (text == "rows") return Pattern{Pattern::Kind::rows};
  if (text.starts_with(kBlock)) {
    const auto size = parse_pair(text.substr(kBlock.size()), 'x');
    if (size) return Pattern{Pattern::Kind::block, size->first, size->second};
  } else if (const auto kept = parse_pair(text, ':'); kept && kept->first < kept->second) {
    return Pattern{Pattern::Kind::n_of_m, kept->first, kept->second};
  }
  return std::nullopt;
}

std::string name_of(const Pattern& pattern) {
  const std::string first = std::to_string(pattern.first);
  const std::string second = std::to_string(pattern.second);
  if (pattern.kind == Pattern::Kind::n_of_m) return first + ":" + second;
  if (pattern.kind == Pattern::Kind::block) return "block:" + first + "x" + second;
  return pattern.kind == Pattern::Kind::rows ? "rows" : "random";
}

const kernels::Kernel& kernel_of(const RunSpec& spec) {
  std::string_view name = spec.parameters.text("kernel");
  if (const auto& own = spec.kernel_definition) {
    name = own->builtin
               ? *own->builtin
               : kernels::candidate_row(own->candidate.value().api.value_or(kernels::Api::none));
  }
  static constexpr kernels::Kernel kUnknown;
  const kernels::Kernel* kernel = kernels::find_kernel(name);
  return kernel == nullptr ? kUnknown : *kernel;
}

std::string weights_key(const RunSpec& spec) {
  std::string key;
  for (const char* name : {"shape", "sparsity", "pattern", "seed"}) {
    const Value* const value = spec.parameters.find(name);
    key += (value == nullptr ? "" : to_text(*value)) + " ";
  }
  if (!spec.weights_file) return key;
  return key + spec.weights_file->sha256 +
         kernels::MatrixName(spec.parameters.text("weights")).tensor;
}

kernels::GpuChoice gpu_choice_of(const RunSpec& spec) {
  if (is_on_gpu(spec)) return {static_cast<std::size_t>(spec.parameters.integer("gpu"))};
  return {.on_cpu = true};
}

GemmSpec::GemmSpec(const RunSpec& spec)
    : file(spec.weights_file),
      batch(static_cast<std::size_t>(spec.parameters.integer("batch"))),
      kernel(kernel_of(spec)),
      candidate(spec.kernel_definition ? spec.kernel_definition->candidate : std::nullopt),
      isa(spec.parameters.text("isa")),
      gpu(gpu_choice_of(spec)),
      cold(spec.parameters.text("cache") == "cold") {
  const auto shape = parse_pair(spec.parameters.text("shape"), 'x');
  const auto pattern = parse_pattern(spec.parameters.text("pattern"));
  if (!shape || !pattern) throw std::runtime_error("the shape or the pattern is malformed");
  weights = {.rows = shape->first,
             .columns = shape->second,
             .sparsity = spec.parameters.number("sparsity"),
             .pattern = *pattern,
             .seed = static_cast<std::uint64_t>(spec.parameters.integer("seed"))};
}

double GemmSpec::nonzeros() const {
  const double asked = dense_weight_bytes() / sizeof(float) * (1 - weights.sparsity);
  return file ? std::min(asked, static_cast<double>(file->nonzeros)) : asked;
}

double GemmSpec::dense_flops() const {
  return dense_weight_bytes() / sizeof(float) * 2 * static_cast<double>(batch);
}

double GemmSpec::dense_weight_bytes() const {
  return static_cast<double>(weights.rows) * static_cast<double>(weights.columns) * sizeof(float);
}

double GemmSpec::activation_bytes() const {
  return static_cast<double>(weights.rows + weights.columns) * static_cast<double>(batch) *
         sizeof(float);
}

}  // namespace labbench
