#include "agent/system/variables.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <utility>
#include <vector>

#include "agent/system/this_process.h"

namespace labbench::agent {
namespace {

std::string variable(std::string_view name, bool required) {
  const char* value = std::getenv(std::string(name).c_str());
  if (required && (value == nullptr || *value == 0)) {
    throw std::runtime_error("the variable " + std::string(name) + " in `workdir` is not set");
  }
  return value == nullptr ? "" : value;
}

std::string expand_part(std::string_view part, bool required) {
  constexpr std::string_view kNameLetters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  std::string expanded;
  if (part == "~" || part.starts_with("~/")) {
    expanded = variable("HOME", required);
    part.remove_prefix(1);
  }
  while (!part.empty()) {
    const bool braced = part.starts_with("${");
    const std::size_t begin = braced ? 2 : 1;
    const std::size_t end = std::min(part.find_first_not_of(kNameLetters, begin), part.size());
    if (part[0] == '$' && end > begin && (!braced || part.substr(end).starts_with('}'))) {
      expanded += variable(part.substr(begin, end - begin), required);
      part.remove_prefix(braced ? end + 1 : end);
    } else {
      expanded += part[0];
      part.remove_prefix(1);
    }
  }
  return expanded;
}

std::vector<std::string> secrets() {
  std::vector<std::string> values;
  for (const std::string& name : variable_names()) {
    const std::string value = variable(name, false);
    const auto is_in_name = [&](std::string_view word) {
      return name.find(word) != std::string_view::npos;
    };
    // MAX_TOKENS=131072 is no secret, and hiding it would damage the numbers in an output.
    if (value.size() >= 6 && value.find_first_not_of("0123456789.e+-") != std::string_view::npos &&
        std::ranges::any_of(std::array{"TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL"},
                            is_in_name)) {
      values.push_back(value);
    }
  }
  return values;
}

}  // namespace

std::string expand_variables(std::string_view text) {
  std::string result;
  bool first = true;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(':', start), text.size());
    const std::string part = expand_part(text.substr(start, end - start), false);
    if (!part.empty() || end == start) {
      if (!std::exchange(first, false)) result += ':';
      result += part;
    }
    start = end + 1;
  }
  return result;
}

std::string expand_folder(std::string_view text) { return expand_part(text, true); }

void hide_secrets(std::string& text) {
  for (const std::string& value : secrets()) {
    for (auto at = text.find(value); at != std::string::npos; at = text.find(value, at + 1)) {
      text.replace(at, value.size(), "***");
    }
  }
}

void hide_secrets_after_cut(std::string& text) {
  hide_secrets(text);  // first, as a whole one may start with what another ends with
  std::size_t longest = 0;
  for (const std::string& value : secrets()) {
    for (std::string_view tail = value; tail.size() > longest; tail.remove_prefix(1)) {
      if (!text.starts_with(tail)) continue;
      longest = tail.size();
      break;
    }
  }
  text.erase(0, longest);
}

}  // namespace labbench::agent
