#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/cli/reference.h"

namespace labbench::cli {
namespace {

constexpr std::string_view kStart = R"(.TH LABBENCH 1 "" "labbench {}"
.nh
.ad l
.SH NAME
labbench \- reproducible ML-inference benchmarks
.SH SYNOPSIS
.B labbench
.I COMMAND
.RI [ ARGUMENT ]...
.SH DESCRIPTION
labbench turns one YAML sweep into runs of GEMM kernels, llama.cpp, ONNX Runtime or any program,
on this machine, over SSH or in Kubernetes pods.
Their JSON records become tables, figures and LaTeX.
Results go to standard output, and progress to standard error.
To begin:
.PP
.EX
labbench init && labbench run
.EE
.SH COMMANDS
)";

constexpr std::string_view kEnd = R"(.SH EXIT STATUS
.TP
0
Done.
.TP
1
A run or a check failed, or nothing could run.
.TP
2
Bad usage or input.
.TP
130
Interrupted.
.SH ENVIRONMENT
.TP
.B LABBENCH_AGENT
The agent program for local devices, in place of the installed one.
.SH SEE ALSO
The manual, examples and schemas, in
.I share/labbench
below the prefix that labbench is installed in.
)";

std::string roff(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    escaped += letter == '\\'   ? "\\e"
               : letter == '-'  ? "\\-"
               : letter == '\'' ? "\\(aq"
               : letter == '`'  ? "\\(ga"
                                : std::string(1, letter);
  }
  return escaped;
}

std::string synopsis_of(const CommandUse& command) {
  std::string text = "labbench " + command.name;
  for (const OptionUse& option : command.options) {
    if (option.is_positional()) {
      text += fmt::format(fmt::runtime(option.required ? " {}{}" : " [{}{}]"), option.name,
                          option.repeats ? "..." : "");
    } else if (option.required) {
      text += fmt::format(" {} {}", option.name, option.value);
    }
  }
  return text;
}

std::string entry_of(const OptionUse& option) {
  std::string help = option.help + ".";
  if (!option.choices.empty()) help += fmt::format(" One of: {}.", fmt::join(option.choices, ", "));
  if (!option.default_value.empty()) help += fmt::format(" Default: {}.", option.default_value);
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.name),
                     option.is_positional() ? "" : roff(option.value), roff(help));
}

}  // namespace

std::string man_page(const std::vector<CommandUse>& commands) {
  std::string text = fmt::format(kStart, LABBENCH_VERSION);
  for (const CommandUse& command : commands) {
    text += fmt::format(".SS {}\n{}.\n", roff(synopsis_of(command)), roff(command.help));
    for (const OptionUse& option : command.options) text += entry_of(option);
  }
  return text.append(kEnd);
}

}  // namespace labbench::cli
