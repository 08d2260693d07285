#include "src/sweep/command_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <set>

#include "agent/protocol/paths.h"
#include "analysis/command_metrics.h"
#include "src/sweep/names.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;
using yaml::Node;

constexpr std::size_t kMostItems = 100;

// The program gets the very text that was typed, so it is a number only if that is how one prints.
Choice read_word(std::string_view text, const Definitions& /*unused*/) {
  std::int64_t whole = 0;
  std::from_chars(text.begin(), text.end(), whole);
  if (to_text(whole) == text) return {whole};
  double number = 0;
  std::from_chars(text.begin(), text.end(), number);
  if (std::isfinite(number) && to_text(number) == text) return {number};
  return {std::string(text)};
}

const std::vector<yaml::Member>& few_members(const Node& node, std::string_view what) {
  if (node.map(what).size() > kMostItems)
    node.refuse(fmt::format("{} can have {} keys at most", what, kMostItems));
  return node.members;
}

MetricRule read_metric(std::string name, const Node& node) {
  MetricRule rule{std::move(name)};
  if (node.kind != Node::Kind::map) {
    (node.scalar(rule.name).starts_with('/') ? rule.json_pointer : rule.regex) = node.text;
  } else {
    node.allow_only({"json", "regex"}, "for a metric");
    if (node.members.size() != 1) node.refuse("a metric has either `json` or `regex`");
    const auto& [key, value] = node.members.front();
    (key->text == "json" ? rule.json_pointer : rule.regex) = value->scalar(key->text);
  }
  if (const auto fault = fault_in(rule)) node.refuse(*fault);
  return rule;
}

InputFile read_input(std::string_view text, const fs::path& folder) {
  const fs::path name = fs::path(text).lexically_normal();
  if (!stays_inside(name))
    throw InputError("a file to send must be in or below the sweep file's folder");
  if (fs::is_directory(folder / name)) throw InputError("this is a folder; list its files");
  if (!fs::is_regular_file(folder / name))
    throw InputError("there is no file " + (folder / name).string());
  return {name, file_sha256(folder / name)};
}

std::vector<InputFile> read_inputs(const Node* list, const std::string& program,
                                   const fs::path& folder) {
  std::map<std::string, InputFile> by_name;
  const auto add = [&](const InputFile& file) { by_name[file.name] = file; };
  if (list != nullptr) {
    for (const Node* item : list->one_or_many()) {
      add(item->read_with("a file",
                          [&](std::string_view text) { return read_input(text, folder); }));
    }
  }
  std::error_code absent;
  if (program.find('/') != std::string::npos && stays_inside(program) &&
      fs::is_regular_file(folder / program, absent)) {
    add(read_input(program, folder));
  }
  std::vector<InputFile> files;
  for (const auto& [name, file] : by_name) files.push_back(file);
  return files;
}

// Braces are also awk's and JSON's. Only a near miss of an axis that is not used is taken for a
// slip.
void refuse_misspelt_placeholder(const Node& argv, const std::vector<Parameter>& axes) {
  std::set<std::string> used;
  for (const auto& word : argv.items) {
    const std::string& text = word->text;
    for (auto open = text.find('{'); open != std::string::npos; open = text.find('{', open + 1)) {
      used.insert(
          text.substr(open + 1, std::min<std::size_t>(text.find('}', open) - open - 1, 50)));
    }
  }
  for (const Parameter& axis : axes) {
    if (used.contains(axis.name) || axis.name.size() < 3) continue;
    for (const std::string& name : used) {
      if (std::ranges::count(axes, name, &Parameter::name) == 0 && is_near(name, axis.name)) {
        argv.refuse(fmt::format("there is no axis {} in `with`; did you mean {{{}}}?",
                                in_quotes(name), axis.name));
      }
    }
  }
}

WorkloadRules::Extras read_extras(const FindSetting& find, const Node& sweep,
                                  const fs::path& folder) {
  const Node* argv = find("argv");
  if (argv == nullptr)
    sweep.refuse(
        R"(workload command needs `argv` as a list of words, like [./bench, --size, "{size}"])");
  WorkloadRules::Extras extras;
  CommandSpec& command = extras.seed.command.emplace();
  command.argv = argv->words("argv");
  extras.seed.labels.set("argv", fmt::format("{}", fmt::join(command.argv, " ")));
  command.files = read_inputs(find("files"), command.argv.front(), folder);

  std::set<std::string> taken;
  if (const Node* with = find("with")) {
    for (const auto& [key, values] : few_members(*with, "with")) {
      extras.parameters.push_back({read_column_name(*key, taken), read_word});
      extras.values.push_back(values.get());
    }
  }
  refuse_misspelt_placeholder(*argv, extras.parameters);
  if (const Node* metrics = find("metrics")) {
    for (const auto& [key, rule] : few_members(*metrics, "metrics")) {
      command.metrics.push_back(read_metric(read_column_name(*key, taken), *rule));
    }
  }
  return extras;
}

// In one pass, so that a value is never itself taken for a placeholder.
std::string filled_in(const std::string& word, const Fields& values) {
  std::string result;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const std::size_t close = word[at] == '{' ? word.find('}', at) : std::string::npos;
    const Value* value = close == std::string::npos
                             ? nullptr
                             : values.find(std::string_view(word).substr(at + 1, close - at - 1));
    result += value == nullptr ? std::string(1, word[at]) : to_text(*value);
    if (value != nullptr) at = close;
  }
  return result;
}

void resolve(RunSpec& spec, const Definitions& /*unused*/) {
  Fields values;
  CommandSpec& command = spec.command.value();
  for (const auto& [name, value] : spec.parameters) {
    if (is_stopping_parameter(name) || name == "interleave") continue;
    values.set(name, value);
    std::string variable = "LABBENCH_" + name;
    std::ranges::transform(variable, variable.begin(), ::toupper);
    command.variables.set(variable, to_text(value));
  }
  for (std::string& word : command.argv) word = filled_in(word, values);
  if (!spec.before) return;
  for (std::string& word : *spec.before) word = filled_in(word, values);
}

}  // namespace

WorkloadRules command_rules() {
  return {.name = "command",
          .parameters = common_parameters("10s"),
          .resolve = resolve,
          .guess =
              [](const RunSpec&) {
                return WorkloadRules::Guess{.start_s = 0, .call_s = 1, .one_shot = true};
              },
          .extra_keys = {"argv", "with", "files", "metrics"},
          .read_extras = read_extras};
}

}  // namespace labbench
