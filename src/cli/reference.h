#pragma once

#include <string>
#include <vector>

// The man page and the shells' completions. They are made from what main.cpp declares, and so
// cannot fall behind it.
namespace labbench::cli {

struct OptionUse {
  std::string name;   // "--where", or "FILE" for a positional one
  std::string value;  // such as "KEY=VALUE"; empty for a flag
  std::vector<std::string> choices;
  std::string default_value;
  std::string help;
  bool required = false;
  bool repeats = false;

  [[nodiscard]] bool is_positional() const { return !name.starts_with('-'); }
  [[nodiscard]] bool takes_path() const {
    return is_positional() || value == "FILE" || value == "DIR" || value == "FOLDER" ||
           value == "PATH";
  }
};

struct CommandUse {
  std::string name;
  std::string help;
  std::vector<OptionUse> options;
};

std::string man_page(const std::vector<CommandUse>& commands);

std::string bash_completion(const std::vector<CommandUse>& commands);
std::string zsh_completion(const std::vector<CommandUse>& commands);
std::string fish_completion(const std::vector<CommandUse>& commands);

}  // namespace labbench::cli
