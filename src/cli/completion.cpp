#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "src/cli/reference.h"
#include "src/transport/remote_shell.h"

namespace labbench::cli {
namespace {

// With nothing to offer, `-o default` completes file names.
constexpr std::string_view kBash = R"sh(_labbench() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} command=${{COMP_WORDS[1]}} offers=
  ((COMP_CWORD > 1)) || command=
  case "$command ${{COMP_WORDS[COMP_CWORD - 1]}} $word" in
{}    " "*) offers="{} --help --version" ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}}
complete -o default -F _labbench labbench
)sh";

constexpr std::string_view kZsh = R"sh(#compdef labbench
if ((CURRENT == 2)); then
  local -a commands=(
{}  )
  _describe command commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh";

std::string choices_of(const OptionUse& option) {
  return fmt::format("{}", fmt::join(option.choices, " "));
}

std::string zsh_spec_of(const OptionUse& option) {
  const std::string action = !option.choices.empty() ? "(" + choices_of(option) + ")"
                             : option.takes_path()   ? "_files"
                                                     : " ";
  const std::string value = fmt::format(":{}:{}", option.value, action);
  const std::string times = option.repeats ? "*" : "";
  if (option.is_positional()) return times + value;
  return fmt::format("{}{}[{}]{}", times, option.name,
                     boost::replace_all_copy(option.help, "\\", "\\\\"),
                     option.value.empty() ? "" : value);
}

}  // namespace

std::string bash_completion(const std::vector<CommandUse>& commands) {
  std::string cases;
  std::vector<std::string> names;
  for (const CommandUse& command : commands) {
    names.push_back(command.name);
    std::string options;
    for (const OptionUse& option : command.options) {
      if (!option.is_positional()) options += option.name + " ";
      if (option.choices.empty()) continue;
      cases += fmt::format("    \"{} {} \"*) offers=\"{}\" ;;\n", command.name,
                           option.is_positional() ? command.name : option.name, choices_of(option));
    }
    cases += fmt::format("    \"{} \"*\" -\"*) offers=\"{}--help\" ;;\n", command.name, options);
  }
  return fmt::format(kBash, cases, fmt::join(names, " "));
}

std::string zsh_completion(const std::vector<CommandUse>& commands) {
  std::string names;
  std::string cases;
  for (const CommandUse& command : commands) {
    names += fmt::format("    {}\n", shell_word(command.name + ":" + command.help));
    cases += fmt::format("  {}) _arguments", command.name);
    for (const OptionUse& option : command.options)
      cases += " \\\n    " + shell_word(zsh_spec_of(option));
    cases += " ;;\n";
  }
  return fmt::format(kZsh, names, cases);
}

std::string fish_completion(const std::vector<CommandUse>& commands) {
  std::string text;
  for (const CommandUse& command : commands) {
    text += fmt::format("complete -c labbench -n __fish_use_subcommand -f -a {} -d {}\n",
                        command.name, shell_word(command.help));
    for (const OptionUse& option : command.options) {
      if (option.is_positional() && option.choices.empty()) continue;
      const char* const value = option.value.empty() ? "" : option.takes_path() ? " -r" : " -x";
      text += fmt::format(
          "complete -c labbench -n '__fish_seen_subcommand_from {}' {} -a '{}' -d {}\n",
          command.name, option.is_positional() ? "-f" : "-l " + option.name.substr(2) + value,
          choices_of(option), shell_word(option.help));
    }
  }
  return text;
}

}  // namespace labbench::cli
