// An agent that greets its host properly, and answers each round as $UNRULY says.

#include <unistd.h>

#include <string>

#include "agent/protocol/channel.h"
#include "agent/protocol/descriptor.h"
#include "agent/protocol/messages.h"

namespace labbench {
namespace {

std::string repeated(std::string_view part, std::size_t times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

std::string round_for(const std::string& mode, const std::string& text) {
  if (mode == "nested") return repeated("[", 30 << 20);
  if (mode == "crowded")
    return R"({"round_done":{"results":[)" + repeated("{},", 10 << 20) + "{}]}}";
  RunResult result{.round = Round{.invocation = Invocation{text}, .turns = {{0, 1, 1'000'000}}},
                   .facts = Facts{.workload = CommandFacts{}}};
  if (mode == "bulky") result.round->invocation->output = repeated("x", 20 << 20);
  if (mode == "no-calls") result.round->turns[0].calls = 0;
  if (mode == "no-facts") result.facts.reset();
  std::string message = encode(Reply(RoundDone{{result}}));
  // What the host must allow for these brings it to its limit sooner.
  if (mode == "bulky") message.insert(1, R"("padding":[)" + repeated("{},", 250'000) + "{}],");
  return message;
}

}  // namespace
}  // namespace labbench

int main() try {
  using namespace labbench;
  const std::string text =
      "../../escaped$(touch escaped)`touch escaped`';system('touch escaped')\n\x1b]0;x\a";
  DescriptorStream stream(STDIN_FILENO, STDOUT_FILENO);
  Channel channel(stream);
  std::string mode;
  while (true) {
    const Request request = decode_request(channel.receive());
    if (const auto* hello = std::get_if<Hello>(&request)) {
      mode = hello->variables.text("UNRULY");
      Welcome welcome;
      Environment& it = welcome.environment;
      it.hostname = it.cpu_model = it.os = it.arch = it.isa = text;
      it.cpus = "0";
      channel.send(encode(Reply(welcome)));
    } else if (const auto* inspect = std::get_if<Inspect>(&request)) {
      channel.send(
          encode(Reply(Inspection{{inspect->runs.size(), Finding{.files = {{text, text}}}}})));
    } else if (holds_alternative<OpenHeat>(request)) {
      channel.send(encode(Reply(HeatOpened{})));
    } else if (holds_alternative<RunRound>(request)) {
      channel.send(round_for(mode, text));
    }
  }
} catch (const std::exception&) {
  return 0;
}
