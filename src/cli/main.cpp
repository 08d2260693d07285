#include <malloc.h>

#include <CLI/CLI.hpp>

#include <algorithm>

#include "agent/protocol/text.h"
#include "kernels/tensor_core/gpus.h"
#include "src/campaign/interrupt.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/cli/reference.h"
#include "src/sweep/input_error.h"
#include "src/system/memory.h"
#include "src/system/say.h"

namespace labbench::cli {
namespace {

using Function = std::function<int(const Arguments&)>;

// For a command that only works on stored results, which may be a stranger's.
Function capped(const Function& function) {
  return [function](const Arguments& arguments) {
    cap_memory();
    return function(arguments);
  };
}

// Declares one command and its options.
class Command {
 public:
  Command(CLI::App& app, const std::string& name, const std::string& description,
          const Function& function, int& exit_status)
      : command_(app.add_subcommand(name, description)) {
    command_->callback(
        [function, arguments = arguments_, &exit_status] { exit_status = function(*arguments); });
  }

  Command& file() {
    command_->add_option("FILE", arguments_->file, "The sweep file")->capture_default_str();
    return *this;
  }

  Command& input(const std::string& help) {
    command_->add_option("FILE", arguments_->file, help)->required();
    return *this;
  }

  Command& required(const std::string& name) {
    command_->get_option(name)->required();
    return *this;
  }

  Command& folders(int most, const std::string& name = "DIR",
                   const std::string& help = "A campaign's output folder") {
    command_->add_option(name, arguments_->folders, help)
        ->required()
        ->expected(1, most)
        ->allow_extra_args(most > 1);
    return *this;
  }

  Command& where() {
    command_
        ->add_option("--where", arguments_->where,
                     "Only such runs; repeat it for more keys, or for more values of one")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    return *this;
  }

  Command& table() {
    return item("--table", &ReportItem::table, "The table to print", table_names()).fit();
  }

  Command& fit() {
    return item("--fit", &ReportItem::fit, "Which runs of each model the decode fit takes",
                {"fastest", "all"});
  }

  template <class Value>
  Command& item(const std::string& name, Value ReportItem::*member, const std::string& help,
                const std::vector<std::string>& names = {}) {
    CLI::Option* option =
        command_->add_option(name, arguments_->item.*member, help)->allow_extra_args(false);
    if (!names.empty()) allow_only(option, names);
    return *this;
  }

  Command& inputs() {
    command_
        ->add_option("--input", arguments_->inputs,
                     "A file or folder in which to find inputs by their hashes")
        ->type_name("PATH")
        ->allow_extra_args(false);
    return *this;
  }

  Command& format(const std::vector<std::string>& names = format_names()) {
    arguments_->format = names.front();
    return choice("--format", &Arguments::format, names, "The form of the output");
  }

  Command& output() {
    return text("--output", &Arguments::output, "DIR",
                "The output folder, in place of the usual one");
  }

  Command& flag(const std::string& name, bool Arguments::*member, const std::string& help) {
    command_->add_flag(name, (*arguments_).*member, help);
    return *this;
  }

  Command& text(const std::string& name, std::string Arguments::*member, const std::string& kind,
                const std::string& help) {
    command_->add_option(name, (*arguments_).*member, help)->type_name(kind)->capture_default_str();
    return *this;
  }

  Command& choice(const std::string& name, std::string Arguments::*member,
                  const std::vector<std::string>& names, const std::string& help) {
    allow_only(command_->add_option(name, (*arguments_).*member, help), names);
    return *this;
  }

 private:
  static void allow_only(CLI::Option* option, const std::vector<std::string>& names) {
    option->transform(CLI::IsMember(names, CLI::ignore_case))->capture_default_str();
  }

  CLI::App* command_;
  std::shared_ptr<Arguments> arguments_ = std::make_shared<Arguments>();
};

std::vector<CommandUse> uses_of(const CLI::App& app) {
  std::vector<CommandUse> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandUse& use =
        commands.emplace_back(CommandUse{command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr()) continue;
      // CLI11 gives this as TEXT:{one,other}.
      const std::string type = option->get_type_size() == 0 ? "" : option->get_type_name();
      const std::size_t colon = std::min(type.find(':'), type.size());
      const auto choices = split(trimmed(std::string_view(type).substr(colon), ":{}"), ',');
      use.options.push_back({option->get_name(), type.substr(0, colon),
                             std::vector<std::string>(choices.begin(), choices.end()),
                             option->get_default_str(), option->get_description(),
                             option->get_required(), option->get_expected_max() > 1});
    }
  }
  return commands;
}

int dispatch(int argc, char** argv) {
  constexpr int kManyFolders = 10'000;
  CLI::App app("Reproducible ML-inference benchmarks, from one YAML sweep to a roofline table.",
               "labbench");
  app.set_version_flag("--version", "labbench " LABBENCH_VERSION);
  app.require_subcommand(1);
  int exit_status = kDone;
  std::vector<std::string> names;
  const auto command = [&](const char* name, const char* description, const Function& function) {
    names.emplace_back(name);
    return Command(app, name, description, function, exit_status);
  };
  command("init", "Write a starter sweep file", init).file();
  command("plan", "List a sweep's runs and heats, touching no device", plan)
      .file()
      .where()
      .output()
      .format();
  command("doctor", "Check every device for what the sweep needs", doctor)
      .file()
      .where()
      .output()
      .format();
  command("run", "Run or resume a campaign, then print its table", run)
      .file()
      .where()
      .output()
      .flag("--fresh", &Arguments::fresh, "Move the records aside and measure everything again")
      .flag("--refresh", &Arguments::refresh, "Measure again what ran in another environment")
      .flag("--retry-failed", &Arguments::retry_failed, "Try the failed runs again")
      .text("--metrics-port", &Arguments::metrics_port, "PORT",
            "Serve the campaign's progress to Prometheus")
      .text("--metrics-address", &Arguments::metrics_address, "ADDRESS", "Where that port listens")
      .table()
      .format();
  command("status", "Show what is done", capped(status)).folders(1).format();
  command("report", "Print a table of campaigns, or write what a sweep file's `report:` asks for",
          capped(report))
      .folders(kManyFolders, "DIR", "A campaign's output folder, or one sweep file")
      .table()
      .where()
      .item("--rows", &ReportItem::rows, "For a table of your own: the keys that go down")
      .item("--columns", &ReportItem::columns, "The keys that go across")
      .item("--metric", &ReportItem::metric, "What the cells or macros hold; time_s, if not given")
      .item("--caption", &ReportItem::caption, "In place of the table's own title")
      .item("--label", &ReportItem::label, "For LaTeX's \\ref")
      .item("--form", &ReportItem::form, "Of a LaTeX table", form_names())
      .flag("--macros", &Arguments::macros,
            "Print a LaTeX command for each run's metric; as csv or json, their ledger")
      .text("--output", &Arguments::output, "DIR",
            "With a sweep file, in place of its report's folder")
      .format();
  command("plot", "Draw figures with gnuplot", capped(plot))
      .folders(kManyFolders)
      .item("--plot", &ReportItem::plot,
            "The figure; all that the runs have data for, if not given", plot_names())
      .where()
      .fit()
      .text("--output", &Arguments::output, "DIR", "The folder for them; figures, if not given")
      .format({"all", "svg", "pdf", "png"});
  command("bundle", "Make a campaign into a folder to publish", capped(bundle))
      .folders(1)
      .text("--output", &Arguments::output, "FOLDER", "A new folder")
      .required("--output")
      .flag("--keep-names", &Arguments::keep_names,
            "Leave in the names of hosts and users, addresses and home paths");
  command("verify", "Check a bundle's sums, and that its metrics follow from its raw data",
          capped(verify))
      .folders(1, "FOLDER", "A bundle");
  command("reproduce", "Run a record or a bundle again, and compare bits and times", reproduce)
      .input("A record, or the folder of a bundle or a campaign")
      .where()
      .text("--devices", &Arguments::devices, "FILE",
            "A sweep file of your own, with the device to use; this machine, if not given")
      .text("--device", &Arguments::device, "NAME", "Which of its devices")
      .inputs()
      .flag("--trust", &Arguments::trust, "Also run its commands and libraries, with its env")
      .text("--output", &Arguments::output, "DIR",
            "The folder for the new records; results/reproduced, if not given")
      .format();
  command("compare", "Give a verdict on each pair of runs, in one campaign or between two",
          capped(compare))
      .folders(2)
      .text("--by", &Arguments::by, "KEY", "What the two of a pair differ in; kernel, if not given")
      .text("--baseline", &Arguments::baseline, "VALUE", "Its value in the run to compare against")
      .text("--metric", &Arguments::metric, "NAME", "What is compared")
      .choice("--better", &Arguments::better, {"higher", "lower"},
              "For a metric whose name does not tell")
      .text("--margin", &Arguments::margin, "SHARE", "A difference within this is none")
      .choice("--fail-on", &Arguments::fail_on, {"slower"},
              "Exit with 1 unless every pair is shown not to be")
      .where()
      .format();
  command("export", "Print one flat row a run, with every metric", capped(export_rows))
      .folders(kManyFolders)
      .where()
      .format({"jsonl", "csv", "json", "gbench"});
  command("audit", "Hold a published speed-up against arithmetic and roofs", audit)
      .input("The claim file")
      .flag("--measure", &Arguments::measure,
            "Also run its problem here, on its most favourable terms")
      .output()
      .format();
  command("emulate", "Compute an FP8 GEMM bit for bit as a GPU's tensor cores do", emulate)
      .input("A safetensors file with FP8 tensors a (M x K) and b (N x K)")
      .choice("--gpu", &Arguments::gpu, kernels::tensor_core::gpu_names(), "The GPU to follow")
      .required("--gpu")
      .choice("--accumulate", &Arguments::accumulate, {"fast", "promoted"},
              "One chain, or a new one for every 128 products")
      .text("--splits", &Arguments::splits, "N", "The parts that K is cut into; 1, if not given")
      .choice("--combine", &Arguments::combine, {"in-order", "paired"},
              "How the parts are added; paired is cuBLASLt's custom option 1 on Ada")
      .text("--scale-a", &Arguments::scale_a, "X", "The scale of a")
      .text("--scale-b", &Arguments::scale_b, "X", "The scale of b")
      .text("--scale-out", &Arguments::scale_out, "X", "A factor for an FP8 output")
      .choice("--dtype", &Arguments::dtype, {"fp32", "bf16", "fp16", "e4m3", "e5m2"},
              "The format of d")
      .text("--threads", &Arguments::threads, "N", "One for each CPU, if not given")
      .text("--output", &Arguments::output, "FILE", "The safetensors file for d (M x N)")
      .required("--output");
  command("import", "Make records of ML Systems Lab's records and of llama-bench's JSON",
          capped(import_results))
      .folders(kManyFolders, "PATH", "A file, or a folder of them")
      .text("--output", &Arguments::output, "DIR",
            "The folder for the records; results/imported, if not given")
      .text("--device", &Arguments::device, "NAME", "In place of the name in the files");
  command("reparse", "Derive the metrics again from the raw data", capped(reparse)).folders(1);
  command("man", "Print the man page", [&](const Arguments& /*none*/) {
    print(man_page(uses_of(app)));
    return kDone;
  });
  command("completion", "Print a shell's completion script",
          [&](const Arguments& arguments) {
            const auto script = arguments.format == "bash"  ? bash_completion
                                : arguments.format == "zsh" ? zsh_completion
                                                            : fish_completion;
            print(script(uses_of(app)));
            return kDone;
          })
      .choice("SHELL", &Arguments::format, {"bash", "zsh", "fish"}, "The shell")
      .required("SHELL");

  if (argc > 1 && argv[1][0] != '-' && std::ranges::count(names, argv[1]) == 0) {
    throw InputError("unknown command " + in_quotes(argv[1]) + "; " + suggestion(argv[1], names));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (argc == 1) std::cerr << app.help();
    return argc > 1 && app.exit(error) == 0 ? kDone : kBadInput;
  }
  return exit_status;
}

}  // namespace
}  // namespace labbench::cli

int main(int argc, char** argv) {
  using namespace labbench;
  // A report of many records would otherwise grow its heaps by a page at a time.
  mallopt(M_TOP_PAD, 16 << 20);
  try {
    return cli::dispatch(argc, argv);
  } catch (const Interrupted&) {
    return cli::kInterrupted;
  } catch (const InputError& error) {
    say(error.what());
    return cli::kBadInput;
  } catch (const std::bad_alloc&) {
    say("this takes more memory than labbench may use here, which for results is half of the "
        "host's; select fewer runs or folders");
    return cli::kFailed;
  } catch (const std::exception& error) {
    say(error.what());
    return cli::kFailed;
  }
}
