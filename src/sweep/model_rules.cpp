#include "src/sweep/model_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "agent/protocol/model_spec.h"
#include "agent/protocol/onnx_providers.h"
#include "agent/protocol/text.h"
#include "src/sweep/models.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

using Text = std::string_view;
using Known = const Definitions&;

constexpr std::int64_t kMostCount = 1 << 24;

Choice count_of(Text name, Text text, std::int64_t least) {
  return {read_integer(name, text, least, kMostCount)};
}
Choice switch_of(Text name, Text text) { return {read_switch(name, text) ? "on" : "off"}; }

std::vector<Parameter> model_parameters(Text default_max_time, const std::vector<Parameter>& own) {
  std::vector<Parameter> parameters = common_parameters(default_max_time);
  parameters.insert(parameters.end(), own.begin(), own.end());
  parameters.push_back({"threads", read_threads, "all"});
  parameters.push_back(
      {.name = "model",
       .read =
           [](Text text, Known known) {
             const std::string name(text);
             return Choice{name,
                           known.models == nullptr ? Fields() : known.models->labels_of(name)};
           },
       .required = true,
       .expand = [](Text text, Known known) { return known.models->names_for(text); }});
  return parameters;
}

// With these a run would not be what its record says.
Choice read_flags(Text text, Known /*unused*/) {
  constexpr Text kOurs =
      "-m --model -mu --model-url -hf -hfr --hf-repo -t --threads -tb --threads-batch -p "
      "--n-prompt -n "
      "--n-gen -pg -d --n-depth -b --batch-size -ub --ubatch-size -ctk --cache-type-k -ctv "
      "--cache-type-v -fa --flash-attn -ngl --gpu-layers --n-gpu-layers -r --repetitions -o "
      "--output "
      "--host --port -c --ctx-size -np --parallel -C --cpu-mask -Cr --cpu-range -Cb "
      "--cpu-mask-batch -Crb --cpu-range-batch";
  const std::vector<Text> words = split(trimmed(text), ' ');
  if (!words.empty() && !words.front().starts_with('-'))
    throw InputError("write `flags` as one text, like \"--poll 0\"; a list of them is an axis");
  for (const Text word : words) {
    std::string name(word.substr(0, word.find('=')));
    std::ranges::replace(name, '_', '-');
    if (std::ranges::count(split(kOurs, ' '), name) > 0)
      throw InputError(fmt::format("labbench sets {} itself, from the sweep's parameters", name));
  }
  return {fmt::format("{}", fmt::join(words, " "))};
}

void resolve_llama(RunSpec& spec, Known known) {
  constexpr double kUsualBatch = 2048;
  Fields& parameters = spec.parameters;
  if (parameters.is("flags", "")) parameters.erase("flags");
  const std::int64_t prompt = parameters.integer("prompt_tokens");
  const std::int64_t output = parameters.integer("output_tokens");
  if (prompt + output == 0) throw InputError("prompt_tokens and output_tokens cannot both be 0");
  if (parameters.is("mode", "latency") && (prompt < 1 || output < 2))
    throw InputError("`mode: latency` needs at least 1 prompt token and 2 output tokens");
  if (parameters.number_if_set("ubatch") > parameters.number_if_set("batch").value_or(kUsualBatch))
    throw InputError(
        "llama.cpp would cut `ubatch` down to `batch`; raise `batch`, or exclude that pair");
  if (parameters.has("kv_cache") && parameters.text("kv_cache").find('q') != std::string::npos) {
    if (parameters.is("flash_attention", "off"))
      throw InputError("a quantized `kv_cache` needs flash attention; exclude that pair");
    parameters.set("flash_attention", "on");
  }
  for (const char* flag : {"--embedding", "--rerank"}) {
    if (parameters.is("mode", "latency") && parameters.has("flags") &&
        parameters.text("flags").find(flag) != std::string::npos)
      throw InputError(fmt::format("a server with {} is not one for generating text", flag));
  }
  // The two programs have different defaults.
  if (parameters.is("mode", "latency") && !parameters.has("flash_attention"))
    parameters.set("flash_attention", "off");
  if (parameters.has("flags") && !parameters.is("gpu_layers", std::int64_t{0}) &&
      (parameters.text("flags") + " ").find("dev none ") != std::string::npos) {
    throw InputError("with no device, `gpu_layers` must be 0");
  }
  spec.model = known.models->locate(spec);
}

void resolve_onnx(RunSpec& spec, Known known) {
  if (spec.parameters.is("provider", "cpu") || spec.parameters.is("cpu_fallback", "off"))
    spec.parameters.erase("cpu_fallback");
  spec.model = known.models->locate(spec);
}

WorkloadRules::Extras read_dimensions(const FindSetting& find, const yaml::Node& /*sweep*/,
                                      const std::filesystem::path& /*folder*/) {
  WorkloadRules::Extras extras;
  const yaml::Node* dimensions = find("dims");
  if (dimensions == nullptr) return extras;
  for (const auto& [key, values] : dimensions->map("dims")) {
    const std::string name = dimension_parameter(key->text);
    if (std::ranges::count(extras.parameters, name, &Parameter::name) > 0)
      key->refuse("this dimension is set twice");
    extras.parameters.push_back(
        {name, [](Text text, Known) { return count_of("a dimension", text, 0); }});
    extras.values.push_back(values.get());
  }
  return extras;
}

}  // namespace

WorkloadRules llama_rules() {
  const std::vector<Parameter> own{
      {"mode",
       [](Text text, Known) {
         return Choice{read_choice("mode", text, {"throughput", "latency"})};
       },
       "throughput"},
      {"prompt_tokens", [](Text text, Known) { return count_of("prompt_tokens", text, 0); }, "128"},
      {"output_tokens", [](Text text, Known) { return count_of("output_tokens", text, 0); }, "64"},
      {"depth", [](Text text, Known) { return count_of("depth", text, 0); }, "0"},
      {"batch", [](Text text, Known) { return count_of("batch", text, 1); }},
      {"ubatch", [](Text text, Known) { return count_of("ubatch", text, 1); }},
      {"kv_cache",
       [](Text text, Known) {
         return Choice{
             read_choice("kv_cache", text,
                         {"f32", "f16", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0", "iq4_nl"})};
       }},
      {"flash_attention", [](Text text, Known) { return switch_of("flash_attention", text); }},
      {"gpu_layers",
       [](Text text, Known) {
         return squeezed(text) == "all" ? Choice{"all"} : count_of("gpu_layers", text, 0);
       },
       "0"},
      {"flags", read_flags},
      {"repetitions",
       [](Text text, Known) { return Choice{read_integer("repetitions", text, 1, 1000)}; }, "2"}};
  return {
      "llama.cpp", model_parameters("30s", own), {"model"}, resolve_llama, [](const RunSpec& spec) {
        const Fields& it = spec.parameters;
        const double once_s = (it.number("prompt_tokens") + it.number("depth")) / 200 +
                              it.number("output_tokens") / 30;
        return WorkloadRules::Guess{1, once_s * it.number("repetitions"), true};
      }};
}

WorkloadRules onnx_rules() {
  const std::vector<Parameter> own{
      {"batch",
       [](Text text, Known) {
         return squeezed(text) == "none" ? Choice{"none"} : count_of("batch", text, 1);
       },
       "1"},
      {"provider",
       [](Text text, Known) {
         std::vector<std::string> names(kOnnxProviders.size());
         std::ranges::transform(kOnnxProviders, names.begin(), &OnnxProvider::name);
         return Choice{read_choice("provider", text, names)};
       },
       "cpu"},
      {"cpu_fallback", [](Text text, Known) { return switch_of("cpu_fallback", text); }},
      {"optimization",
       [](Text text, Known) {
         return Choice{read_choice("optimization", text, {"none", "basic", "extended", "all"})};
       },
       "all"},
      {"spinning", [](Text text, Known) { return switch_of("spinning", text); }, "on"}};
  return {
      .name = "onnxruntime",
      .parameters = model_parameters("5s", own),
      .interleave = {"cpu_fallback", "model", "optimization", "provider", "spinning", "threads"},
      .resolve = resolve_onnx,
      .guess =
          [](const RunSpec&) {
            return WorkloadRules::Guess{0.3, 0.05};
          },
      .extra_keys = {"dims"},
      .read_extras = read_dimensions};
}

}  // namespace labbench
