#include "src/sweep/gemm_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "agent/protocol/gemm_spec.h"
#include "kernels/files/matrix_file.h"
#include "kernels/kernel.h"
#include "src/sweep/input_error.h"
#include "src/sweep/layers.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

constexpr std::int64_t kMostExtent = kernels::kMostExtent;

Choice read_shape(std::string_view text, const Definitions& /*unused*/) {
  const std::string typed = squeezed(text);
  if (typed.find_first_of("0123456789+-") == 0) {
    const auto size = parse_pair(typed, 'x');
    if (!size || std::max(size->first, size->second) > kMostExtent) {
      throw InputError(
          fmt::format("shape cannot be {}; it must be MxK, like 7168x2048, with both from 1 to {}",
                      in_quotes(text), kMostExtent));
    }
    return {fmt::format("{}x{}", size->first, size->second)};
  }
  std::vector<std::string> names(kLayers.size());
  std::ranges::transform(kLayers, names.begin(), &Layer::name);
  const std::string name = read_choice("layer", text, names);
  Choice choice{std::string(std::ranges::find(kLayers, name, &Layer::name)->shape)};
  choice.labels.set("layer", name);
  return choice;
}

Choice read_pattern(std::string_view text, const Definitions& /*unused*/) {
  if (const auto pattern = parse_pattern(squeezed(text))) return {name_of(*pattern)};
  throw InputError(fmt::format("unknown pattern {}; {}", in_quotes(text),
                               suggestion(text, {"random", "2:4", "block:4x4", "rows"})));
}

Choice read_isa(std::string_view text, const Definitions& /*unused*/) {
  std::vector<std::string> names{"auto"};
  for (const kernels::Isa isa : kernels::kIsas) names.emplace_back(name_of(isa));
  return {read_choice("isa", squeezed(text) == "avx-512" ? "avx512" : squeezed(text), names)};
}

Choice read_gpu(std::string_view text, const Definitions& /*unused*/) {
  if (squeezed(text) == "cpu") return {"cpu"};
  try {
    return {read_integer("gpu", text, 0, 1023)};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, or \"cpu\" for OpenCL's CPU device", error.what()));
  }
}

Choice read_kernel(std::string_view text, const Definitions& definitions) {
  std::vector<std::string> names = builtin_kernel_names();
  for (const auto& [name, definition] : definitions.kernels) names.push_back(name);
  return {read_choice("kernel", text, names)};
}

void resolve_sparsity(Fields& parameters) {
  const std::string name = parameters.text("pattern");
  const kernels::Pattern pattern = parse_pattern(name).value();
  if (pattern.kind != kernels::Pattern::Kind::n_of_m) {
    if (parameters.has("sparsity")) return;
    if (name != "random") throw InputError("pattern " + name + " needs a `sparsity`");
    parameters.set("sparsity", 0.0);
    return;
  }
  const double implied =
      static_cast<double>(pattern.second - pattern.first) / static_cast<double>(pattern.second);
  if (parameters.has("sparsity") && std::abs(parameters.number("sparsity") - implied) > 5e-4) {
    throw InputError(
        fmt::format("pattern {0} means sparsity {1:.3g}, not {2}; leave sparsity out, or add "
                    "`exclude: [{{pattern: \"{0}\", sparsity: {2}}}]`",
                    name, implied, parameters.number("sparsity")));
  }
  parameters.set("sparsity", implied);
}

// A record says how sparse the matrix really is, which pruning can only raise.
void resolve_weights(RunSpec& spec, const WeightFiles::Matrix& matrix) {
  Fields& parameters = spec.parameters;
  if (parameters.has("shape"))
    throw InputError("a file has its own shape; give either `weights` or `shape`");
  spec.weights_file = matrix.file;
  parameters.set("shape", fmt::format("{}x{}", matrix.rows, matrix.columns));
  if (matrix.file.nonzeros == 0) return parameters.set("sparsity", 1.0);
  // Rounded down, so that it prunes nothing, with three digits for the share that is not zero.
  const double density = static_cast<double>(matrix.file.nonzeros) /
                         static_cast<double>(matrix.rows) / static_cast<double>(matrix.columns);
  const double unit = std::pow(10, std::min(15.0, 2 - std::floor(std::log10(density))));
  const double own = (unit - std::ceil(density * unit * (1 - 1e-14))) / unit;
  if (!parameters.is("pattern", "random")) {
    if (own <= 0.01) return;
    throw InputError(fmt::format(
        "{} is {:.3g}% zeros already, so pruning it to a pattern would not give the sparsity "
        "that is asked for; leave `pattern` out",
        parameters.text("weights"), own * 100));
  }
  parameters.set("sparsity", std::max(parameters.number("sparsity"), own));
}

void resolve(RunSpec& spec, const Definitions& definitions) {
  resolve_sparsity(spec.parameters);
  if (spec.parameters.has("weights"))
    resolve_weights(spec, definitions.weights->at(spec.parameters.text("weights")));
  Fields& parameters = spec.parameters;
  const auto own = definitions.kernels.find(parameters.text("kernel"));
  if (own != definitions.kernels.end()) spec.kernel_definition = own->second;
  // A record names only what really applied: a library or a driver picks its own instruction set.
  const kernels::Kernel& kernel = kernel_of(spec);
  if (kernel.vendor || kernel.api != kernels::Api::none) parameters.set("isa", "auto");
  if (kernel.api == kernels::Api::none) return parameters.erase("gpu");
  if (!parameters.has("gpu")) parameters.set("gpu", std::int64_t{0});
  if (is_on_gpu(spec)) parameters.set("threads", std::int64_t{1});
}

WorkloadRules::Guess guess(const RunSpec& run) {
  const GemmSpec spec(run);
  if (is_on_gpu(run)) {
    return {.start_s = 0.7 + spec.dense_weight_bytes() / 1e9,
            .call_s = 1e-5 + spec.dense_flops() / 2e13};
  }
  const double stored = spec.kernel.skips_zeros ? 2 * (1 - spec.weights.sparsity) : 1;
  const auto* threads = std::get_if<std::int64_t>(run.parameters.find("threads"));
  const double flops_a_second =
      (spec.isa == "scalar" ? 1e9 : 7e10) * (threads == nullptr ? 2 : std::sqrt(*threads));
  return {
      .start_s = 0.003 + (spec.is_compressed() ? stored : 1) * spec.dense_weight_bytes() / 1.5e9,
      .call_s = stored * (spec.dense_flops() / flops_a_second + spec.dense_weight_bytes() / 2e10)};
}

}  // namespace

std::vector<std::string> builtin_kernel_names() {
  std::vector<std::string> names;
  for (const kernels::Kernel& kernel : kernels::kernel_table()) names.emplace_back(kernel.name);
  return names;
}

WorkloadRules gemm_rules() {
  using Text = std::string_view;
  std::vector<Parameter> parameters = common_parameters("2s");
  parameters.insert(
      parameters.end(),
      {
          {.name = "weights",
           .read = [](Text text, const Definitions&) { return Choice{std::string(text)}; },
           .expand = [](Text text, const Definitions& known) { return known.weights->read(text); },
           .alternative = "shape"},
          {.name = "shape", .read = read_shape, .required = true, .alternative = "weights"},
          {"batch",
           [](Text text, const Definitions&) {
             return Choice{read_integer("batch", text, 1, kMostExtent)};
           },
           "1"},
          {"sparsity",
           [](Text text, const Definitions&) { return Choice{read_share("sparsity", text)}; }},
          {"pattern", read_pattern, "random"},
          {"cache",
           [](Text text, const Definitions&) {
             return Choice{read_choice("cache", text, {"cold", "warm"})};
           },
           "cold"},
          {"gpu", read_gpu},
          {"threads", read_threads, "1"},
          {"isa", read_isa, "auto"},
          {"kernel", read_kernel, "dense"},
      });
  return {"gemm", parameters, {"gpu", "isa", "kernel", "threads"}, resolve, guess};
}

}  // namespace labbench
