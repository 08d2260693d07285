#include <array>

#include "agent/protocol/text.h"
#include "agent/workloads/llama/session.h"

namespace labbench::agent::llama {
namespace {

struct Setting {
  std::string_view parameter;
  std::string_view option;  // of both programs
  std::string_view echo;    // in the output of llama-bench
};

constexpr std::array<Setting, 4> kSettings{{{"batch", "--batch-size", "n_batch"},
                                            {"ubatch", "--ubatch-size", "n_ubatch"},
                                            {"kv_cache", "--cache-type-k", "type_k"},
                                            {"kv_cache", "--cache-type-v", "type_v"}}};

class Options {
 public:
  explicit Options(const std::string& help) : help_(help) {}

  // The rest of its line in the help.
  [[nodiscard]] std::optional<std::string_view> usage_of(std::string_view option) const {
    for (auto at = help_.find(option); at != std::string::npos; at = help_.find(option, at + 1)) {
      const std::string_view rest = help_.substr(at + option.size());
      if (rest.find_first_of(" ,\n") == 0) return rest.substr(0, rest.find('\n'));
    }
    return std::nullopt;
  }

  void add(std::string_view option, const Value& value) {
    if (!usage_of(option)) {
      throw RunFailure(Reason::unsupported, "this build of llama.cpp has no " +
                                                std::string(option) +
                                                "; upgrade it, or leave that parameter out");
    }
    words.insert(words.end(), {std::string(option), to_text(value)});
  }

  void add_if_known(std::string_view option, const Value& value) {
    if (usage_of(option)) add(option, value);
  }

  std::vector<std::string> words;

 private:
  std::string_view help_;
};

void add_flash_attention(Options& options, bool is_on, bool is_server) {
  if (options.usage_of("--flash-attn").value_or("").find("on|off") != std::string::npos)
    return options.add("--flash-attn", is_on ? "on" : "off");
  if (!is_server) return options.add("--flash-attn", is_on ? "1" : "0");
  if (is_on) options.words.emplace_back("--flash-attn");
}

}  // namespace

std::vector<std::string> options_for(const Fields& parameters, std::size_t threads,
                                     const std::string& help, const std::string& socket) {
  constexpr std::int64_t kAllLayers = 999;
  const std::int64_t depth = parameters.integer("depth");
  const std::int64_t prompt = parameters.integer("prompt_tokens");
  const std::int64_t output = parameters.integer("output_tokens");
  Options options(help);
  options.add("--threads", static_cast<std::int64_t>(threads));
  const std::int64_t layers =
      parameters.is("gpu_layers", "all") ? kAllLayers : parameters.integer("gpu_layers");
  options.add("--n-gpu-layers", layers);
  // Even with no layers there, a build for a GPU would process the prompt on it.
  if (layers == 0) options.add_if_known("--device", "none");
  for (const Setting& setting : kSettings) {
    if (const Value* value = parameters.find(setting.parameter))
      options.add(setting.option, *value);
  }
  if (parameters.has("flash_attention"))
    add_flash_attention(options, parameters.is("flash_attention", "on"), !socket.empty());
  if (socket.empty()) {
    options.add("--n-prompt", prompt);
    options.add("--n-gen", output);
    if (depth > 0) options.add("--n-depth", depth);
    options.add("--repetitions", parameters.integer("repetitions"));
    options.add("--output", "json");
    if (options.usage_of("--progress")) options.words.emplace_back("--progress");
  } else {
    if (help.find(".sock") == std::string::npos) {
      throw RunFailure(Reason::unsupported,
                       "this llama-server cannot listen on a private socket; upgrade it");
    }
    options.add("--host", socket);
    options.add("--ctx-size", depth + prompt + output + 8);
    options.add("--parallel", "1");
    // These would reuse earlier prompts, and change settings to fit in memory.
    options.add_if_known("--cache-ram", "0");
    options.add_if_known("--fit", "off");
  }
  if (parameters.has("flags")) {
    for (const std::string_view word : split(parameters.text("flags"), ' '))
      options.words.emplace_back(word);
  }
  return options.words;
}

void require_applied(const Fields& parameters, std::size_t threads, const Fields& reported) {
  const auto require = [&](std::string_view echo, const Value& value) {
    if (reported.is(echo, value)) return;
    throw RunFailure(Reason::error,
                     "llama-bench ran with " + std::string(echo) + " " +
                         (reported.has(echo) ? to_text(*reported.find(echo)) : "unknown") +
                         ", not " + to_text(value));
  };
  require("n_threads", static_cast<std::int64_t>(threads));
  require("n_depth", parameters.integer("depth"));
  if (!parameters.is("gpu_layers", "all"))
    require("n_gpu_layers", parameters.integer("gpu_layers"));
  for (const Setting& setting : kSettings) {
    if (const Value* value = parameters.find(setting.parameter)) require(setting.echo, *value);
  }
  if (parameters.has("flash_attention"))
    require("flash_attn", std::int64_t{parameters.is("flash_attention", "on") ? 1 : 0});
}

}  // namespace labbench::agent::llama
